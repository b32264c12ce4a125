import { type APIMessage, ChannelType, type Client, PermissionFlagsBits, RESTJSONErrorCodes, Routes } from "discord.js";
import { type Conversation, clipLine, type InboundMessage } from "natter/plugin-sdk";
import type { Api } from "./api.js";
import { isRefusedWith } from "./errors.js";

// Discord takes 100 characters, but its lists show fewer.
const MAX_NAME_LENGTH = 80;
const NEEDED = [
  PermissionFlagsBits.CreatePublicThreads,
  PermissionFlagsBits.SendMessagesInThreads,
  PermissionFlagsBits.ReadMessageHistory,
];

/** The thread that a question would get, if the bot may make one there. It has the id of the message that it hangs from. */
export function threadFor({ id, conversation, addressed }: InboundMessage, client: Client): Conversation | undefined {
  const channel = addressed && conversation.kind === "group" ? client.channels.cache.get(conversation.id) : undefined;
  if (channel?.type !== ChannelType.GuildText || !client.user) return undefined;
  return channel.permissionsFor(client.user.id)?.has(NEEDED)
    ? { ...conversation, kind: "thread", threadId: id }
    : undefined;
}

/** Makes a call in a conversation. A question's thread is made only then, so a command or a refused message gets none. */
export async function inThread<Result>(
  api: Api,
  { id, threadId }: Conversation,
  call: () => Promise<Result>,
): Promise<Result> {
  try {
    return await call();
  } catch (error) {
    if (!threadId || !isRefusedWith(error, RESTJSONErrorCodes.UnknownChannel)) throw error;
  }
  const { content, author } = await api.call<APIMessage>("GET", Routes.channelMessage(id, threadId));
  const name = clipLine(content.replace(/<@[!&]?\d+>/g, "").trim(), MAX_NAME_LENGTH) || author.username;
  await api.call("POST", Routes.threads(id, threadId), { body: { name } }).catch((error) => {
    if (!isRefusedWith(error, RESTJSONErrorCodes.ThreadAlreadyCreatedForMessage)) throw error;
  });
  return call();
}
