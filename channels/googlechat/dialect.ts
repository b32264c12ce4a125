import { type Dialect, type Happening, importPeer, type SdkLogger, type SdkMessage } from "natter/chat-sdk";
import { type Conversation, type InboundMessage, NatterError } from "natter/plugin-sdk";
import { z } from "zod";
import type { Keys } from "./options.js";
import { fetchToken } from "./token.js";

const text = z.string().optional();

const payload = z.object({
  space: z.object({ name: z.string(), type: text, spaceType: text, spaceThreadingState: text, displayName: text }),
  message: z.object({ text, argumentText: text, thread: z.object({ name: text }).optional() }).optional(),
});

const event = z.object({
  chat: z.union([
    z.object({ messagePayload: payload }).transform(({ messagePayload }) => messagePayload),
    z.object({ buttonClickedPayload: payload }).transform(({ buttonClickedPayload }) => buttonClickedPayload),
  ]),
  commonEventObject: z.object({ userLocale: text, timeZone: z.object({ id: text }).optional() }).optional(),
});

const reference = z.object({ fetchMetadata: z.object({ resourceName: text }).optional() });

function locate({ raw, user }: Happening): Conversation {
  const { space, message } = event.parse(raw).chat;
  if (space.type === "DM" || space.spaceType === "DIRECT_MESSAGE") return { id: user.userId, kind: "direct" };
  // Where people see no threads, each message still has one of its own.
  const hasThreads = space.spaceThreadingState !== "UNTHREADED_MESSAGES";
  const threadId = hasThreads ? message?.thread?.name?.split("/").at(-1) : undefined;
  return { id: space.name, kind: threadId ? "thread" : "group", threadId };
}

function read({ raw, author }: SdkMessage): Partial<InboundMessage> {
  const { chat, commonEventObject: { userLocale, timeZone } = {} } = event.parse(raw);
  const { userId: id, fullName: name, isBot } = author;
  return {
    // `argumentText` is the text without the app's mention.
    text: chat.message?.argumentText?.trim() || (chat.message?.text ?? ""),
    // In a space, Google tells an app only of the messages that call on it.
    addressed: true,
    sender: { id, name, isBot: isBot === true, language: userLocale, timeZone: timeZone?.id },
    chat: { name: chat.space.displayName },
  };
}

export async function loadDialect(keys: Keys, logger: SdkLogger): Promise<Dialect> {
  const { createGoogleChatAdapter } = await importPeer("@chat-adapter/gchat", () => import("@chat-adapter/gchat"));
  const { credentials, apiUrl = "https://chat.googleapis.com", impersonateUser = "" } = keys;
  const adapter = createGoogleChatAdapter({
    ...keys,
    apiUrl,
    impersonateUser,
    logger,
    // The adapter would take these from the environment, and each lets in other requests than the add-on's own.
    disableSignatureVerification: false,
    googleChatProjectNumber: "",
    pubsubAudience: "",
    pubsubTopic: "",
  });

  return {
    adapter,
    locate,
    read,
    personInKey: /^gchat:user:(.+)$/,
    threadIdOf: ({ id, threadId }) =>
      adapter.encodeThreadId({ spaceName: id, threadName: threadId && `${id}/threads/${threadId}` }),

    async check(signal) {
      await fetchToken(credentials, signal);
      return credentials.client_email;
    },

    /** The adapter would read a file whole before its size is known, and one can have 200 MB. */
    async download({ ref }, signal) {
      const name = reference.parse(JSON.parse(ref)).fetchMetadata?.resourceName;
      if (!name) throw new NatterError("The file is in Google Drive, which the app cannot read.", { code: "refused" });
      const headers = { authorization: `Bearer ${await fetchToken(credentials, signal)}` };
      return fetch(`${apiUrl}/v1/media/${name}?alt=media`, { headers, signal });
    },
  };
}
