import {
  type Dialect,
  type Happening,
  importPeer,
  type Reaction,
  type SdkLogger,
  type SdkMessage,
  type Thumb,
} from "natter/chat-sdk";
import { type Conversation, type InboundMessage, NatterError } from "natter/plugin-sdk";
import { z } from "zod";
import type { Keys } from "./options.js";

/** Reaches any chat of the public cloud. */
const SERVICE_URL = "https://smba.trafficmanager.net/teams/";
const THREAD_MARK = ";messageid=";
const BOT_NAME = "bot";
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', "#39": "'", nbsp: " " };
/** Teams' names for the thumbs, which a skin tone can follow. */
const THUMB = /^(like|yes|no)(-tone\d)?$/;

const text = z.string().optional().catch(undefined);
const named = z.object({ id: text, name: text }).optional();

const activity = z.object({
  channelId: text,
  conversation: z.object({ id: z.string(), name: text }),
  channelData: z.object({ team: named, channel: named }).optional(),
  recipient: named,
  replyToId: text,
  text,
  locale: text,
  localTimezone: text,
  entities: z.array(z.object({ text, mentioned: named })).default([]),
  attachments: z.array(z.object({ contentType: text, content: text })).default([]),
});

function locate({ raw, user }: Happening): Conversation | undefined {
  const { channelId, conversation, channelData } = activity.parse(raw);
  // An Azure Bot also has Web Chat and Direct Line, where a client says for itself who it is.
  if (channelId !== "msteams") return undefined;

  const [id = "", threadId] = conversation.id.split(THREAD_MARK);
  if (!id.startsWith("19:")) return { id: user.userId, kind: "direct" };
  return { id, kind: threadId ? "thread" : "group", threadId, parentId: channelData?.team?.id };
}

function read({ raw, author, isMention = false }: SdkMessage): Partial<InboundMessage> {
  const sent = activity.parse(raw);
  const ownMention = sent.entities.find(({ mentioned }) => mentioned && mentioned.id === sent.recipient?.id)?.text;
  const written = (sent.text ?? "")
    .replace(/<at>([^<]*)<\/at>/g, (tag, name) => `@${tag === ownMention ? BOT_NAME : name}`)
    .replace(/&(#?\w+);/g, (entity, name) => (Object.hasOwn(ENTITIES, name) ? `${ENTITIES[name]}` : entity));
  const html = sent.attachments.find(({ contentType }) => contentType === "text/html")?.content ?? "";

  return {
    text: written.trim(),
    addressed: isMention,
    // The text does not show where its code and quotations are, and nothing in those may pass for a directive.
    verbatim: /<(pre|code|blockquote)\b/.test(html),
    sender: { id: author.userId, name: author.fullName, language: sent.locale, timeZone: sent.localTimezone },
    chat: { name: sent.channelData?.channel?.name ?? sent.conversation.name },
  };
}

/** In a channel, the adapter names the thread's first post in place of the message that has the reaction. */
function readReaction({ raw, rawEmoji, added }: Reaction): Thumb[] {
  const { replyToId: messageId } = activity.parse(raw);
  const name = THUMB.exec(rawEmoji)?.[1];
  return messageId && name ? [{ messageId, rating: name === "no" ? "down" : "up", isRemoved: !added }] : [];
}

async function check({ appId, appPassword, appTenantId }: Keys, signal: AbortSignal): Promise<string> {
  const body = new URLSearchParams({
    grant_type: "client_credentials",
    client_id: appId,
    client_secret: appPassword,
    scope: "https://api.botframework.com/.default",
  });
  const url = `https://login.microsoftonline.com/${appTenantId}/oauth2/v2.0/token`;
  const response = await fetch(url, { method: "POST", body, signal });
  const { error_description = "" } = z.object({ error_description: text }).parse(await response.json());
  if (response.ok) return `the app ${appId}`;
  const [reason] = error_description.split(/\s*Trace ID/);
  throw new NatterError(`Microsoft does not accept appId, appPassword or appTenantId (${reason}).`, {
    code: "bad_token",
  });
}

export async function loadDialect(keys: Keys, logger: SdkLogger): Promise<Dialect> {
  const { createTeamsAdapter } = await importPeer("@chat-adapter/teams", () => import("@chat-adapter/teams"));
  // An `apiUrl` that is left out would be taken from the environment.
  const { apiUrl = "" } = keys;
  const adapter = createTeamsAdapter({ ...keys, apiUrl, appType: "SingleTenant", userName: BOT_NAME, logger });

  return {
    adapter,
    locate,
    read,
    readReaction,
    personInKey: /^teams:\w+:(29:.+)$/,
    // A person's name and email address, and their personal chat's id in Graph. Neither key has their id.
    keptInMemory: /^teams:(userInfo:|channelContext:(?!19:))/,
    check: (signal) => check(keys, signal),
    threadIdOf: ({ id, threadId }, known) =>
      adapter.encodeThreadId({
        conversationId: threadId ? id + THREAD_MARK + threadId : id,
        serviceUrl: known ? adapter.decodeThreadId(known).serviceUrl : SERVICE_URL,
      }),
  };
}
