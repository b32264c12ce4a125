import { createHash, timingSafeEqual } from "node:crypto";
import { type Channel, type ChannelSettings, defineChannel, NatterError, renderPlainText } from "natter/plugin-sdk";
import { z } from "zod";

export interface HelpdeskOptions extends ChannelSettings {
  /** The root of the helpdesk's API. */
  url: string;
  /** Each side sends it to the other as a bearer token. */
  token: string;
}

const note = z.object({ id: z.string(), ticket: z.string(), author: z.string(), text: z.string() });

/** A helpdesk that posts each customer's note to a webhook, and takes replies by HTTP. A ticket has one customer. */
export function helpdesk({ url, token, ...settings }: HelpdeskOptions): Channel {
  const authorization = `Bearer ${token}`;

  return defineChannel({
    id: "helpdesk",
    settings,
    secrets: [token],
    format: { maxLength: 2_000, render: renderPlainText },

    async start({ serveWebhook, receive, log }) {
      const address = await serveWebhook(async (request) => {
        if (!isSame(request.headers.get("authorization") ?? "", authorization))
          return new Response(null, { status: 401 });
        const { data } = note.safeParse(await request.json().catch(() => undefined));
        if (!data) return new Response(null, { status: 400 });

        // Acknowledge only once it is stored. If the helpdesk sends a note twice, Natter drops the second.
        const { id, ticket, author, text } = data;
        await receive({ id, text, conversation: { id: ticket, kind: "direct" }, sender: { id: author } });
        return new Response(null, { status: 204 });
      });
      log.info(`Have the helpdesk post its notes to ${address}`);
    },

    async send({ id, conversation, text, signal }) {
      const { ok, status, body } = await fetch(`${url}/tickets/${encodeURIComponent(conversation.id)}/replies`, {
        method: "POST",
        headers: { authorization, "content-type": "application/json", "idempotency-key": id },
        body: JSON.stringify({ text }),
        signal,
      });
      await body?.cancel();
      if (ok) return undefined;
      // A ticket that is gone stays gone. Anything else may mend, and the reply waits for that.
      throw new NatterError(`The helpdesk answered ${status}.`, { code: "send_failed", retryable: status !== 404 });
    },
  });
}

/** Takes as long wherever the two differ. */
function isSame(a: string, b: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(a), digest(b));
}
