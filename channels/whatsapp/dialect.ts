import { createHmac } from "node:crypto";
import type { Dialect, Reaction, SdkLogger, SdkMessage, Thumb } from "natter/chat-sdk";
import { type ChannelContext, type InboundMessage, NatterError, ratingOf } from "natter/plugin-sdk";
import { z } from "zod";
import { loadAdapter } from "./adapter.js";
import type { Keys } from "./options.js";

const withCaption = z.object({ caption: z.string().optional() }).optional();

const received = z.object({
  message: z.object({
    type: z.string(),
    text: z.object({ body: z.string() }).optional(),
    image: withCaption,
    video: withCaption,
    document: withCaption,
    context: z.object({ forwarded: z.boolean().optional(), frequently_forwarded: z.boolean().optional() }).optional(),
  }),
});

const status = z.object({
  status: z.string(),
  recipient_id: z.string().optional(),
  errors: z.array(z.object({ code: z.number(), title: z.string().default("No reason given") })).default([]),
});
const change = z.object({ value: z.object({ statuses: z.array(status).default([]) }) });
const notification = z.object({ entry: z.array(z.object({ changes: z.array(change) })) });

const phoneNumber = z.object({
  display_phone_number: z.string().optional(),
  verified_name: z.string().optional(),
  error: z.object({ message: z.string() }).optional(),
});

/** The adapter writes such as "[Image]" where there is no caption, drops a video's, and makes a file of a location. */
function read({ raw, text: summary }: SdkMessage): Partial<InboundMessage> {
  const { type, text, image, video, document, context } = received.parse(raw).message;
  if (type === "location") return { text: summary, verbatim: true, attachments: [] };
  return {
    text: text?.body ?? (image ?? video ?? document)?.caption ?? "",
    forwarded: context?.forwarded || context?.frequently_forwarded,
  };
}

/** A person has one reaction on a message. Another replaces it, and an empty one removes it, and neither says what it was. */
function readReaction({ messageId, rawEmoji }: Reaction): Thumb[] {
  const rating = ratingOf(rawEmoji);
  if (rating) return [{ messageId, rating }];
  return (["up", "down"] as const).map((rating) => ({ messageId, rating, isRemoved: true }));
}

/** WhatsApp takes most messages that it cannot deliver, and says so later in a webhook that the adapter passes over. */
function logFailedDeliveries(body: string, log: ChannelContext["log"]): void {
  const entries = notification.safeParse(JSON.parse(body)).data?.entry ?? [];
  const statuses = entries.flatMap(({ changes }) => changes.flatMap(({ value }) => value.statuses));
  for (const { recipient_id, errors } of statuses.filter(({ status }) => status === "failed")) {
    const reasons = errors.map(({ code, title }) => `${title}, error ${code}`).join("; ");
    log.error({ conversation: recipient_id }, `WhatsApp took a reply, and then could not deliver it (${reasons}).`);
  }
}

/** A sender can have no profile, and the adapter then drops their message. `undefined` if each one has. */
function withProfiles(body: string): string | undefined {
  let wasMissing = false;
  const mended = JSON.parse(body, (key, value) => {
    if (key !== "value" || !value?.messages || !Array.isArray(value.contacts)) return value;
    for (const contact of value.contacts) {
      wasMissing ||= !contact.profile;
      contact.profile ??= {};
    }
    return value;
  });
  return wasMissing ? JSON.stringify(mended) : undefined;
}

export async function loadDialect(keys: Keys, logger: SdkLogger): Promise<Dialect> {
  const { accessToken, appSecret, phoneNumberId, apiUrl = "https://graph.facebook.com", apiVersion = "v25.0" } = keys;
  const adapter = await loadAdapter({ ...keys, apiUrl, apiVersion }, logger);

  return {
    adapter,
    read,
    readReaction,
    personInKey: /^whatsapp:identity:route:\d+:(.+)$/,
    // Each of a person's numbers, and each of Meta's ids for them, leads to the id that they were first known by.
    personInValue: /^whatsapp:identity:alias:/,

    /** An app's webhook gets the messages of all its numbers. */
    locate: ({ threadId, user }) =>
      adapter.decodeThreadId(threadId).phoneNumberId === phoneNumberId
        ? { id: user.userId, kind: "direct" }
        : undefined,

    async aroundWebhook(request, handle, { log }) {
      if (request.method !== "POST") return handle(request);
      const body = await request.text();
      const post = (body: string, headers: RequestInit["headers"]) =>
        handle(new Request(request.url, { method: "POST", headers, body }));
      const response = await post(body, request.headers);
      if (!response.ok) return response;

      if (body.includes('"failed"')) logFailedDeliveries(body, log);
      const mended = withProfiles(body);
      if (!mended) return response;
      // The original has been verified. Intake drops those of its messages that have already come through.
      const signature = createHmac("sha256", appSecret).update(mended).digest("hex");
      return post(mended, { "x-hub-signature-256": `sha256=${signature}` });
    },

    async check(signal) {
      const headers = { authorization: `Bearer ${accessToken}` };
      const response = await fetch(`${apiUrl}/${apiVersion}/${phoneNumberId}`, { headers, signal });
      const { verified_name, display_phone_number, error } = phoneNumber.parse(await response.json());
      if (response.ok) return `${verified_name} (${display_phone_number})`;
      const message = `WhatsApp does not accept accessToken with this phoneNumberId (${error?.message}).`;
      throw new NatterError(message, { code: "bad_token" });
    },
  };
}
