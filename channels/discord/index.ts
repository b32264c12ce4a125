import { type Channel, type ChannelType, checkChannelOptions, defineChannel, lazily } from "natter/plugin-sdk";
import { type DiscordOptions, schema } from "./options.js";
import { format } from "./render.js";

export type { DiscordOptions };

const PUBLIC_API_ROOT = "https://discord.com/api";
const SNOWFLAKE = /^[1-9]\d*$/;
// Discord does not publish its limit for one chat. It is known to be five in five seconds, and its headers have the last word.
const CHAT_RATE = { perSecond: 1, burst: 5 };

/** A Discord bot, on the gateway. discord.js is loaded on first use. */
export function discord({ accountId, ...options }: DiscordOptions): Channel {
  const {
    token,
    apiRoot = PUBLIC_API_ROOT,
    threadPerQuestion,
    ...settings
  } = checkChannelOptions("discord", schema, options);
  const parts = lazily(async () =>
    (await import("./parts.js")).assemble({ token, apiRoot, threadPerQuestion, ...settings }),
  );
  let receiving = new AbortController();
  let closed: Promise<void> | undefined;

  return defineChannel({
    id: "discord",
    accountId,
    settings,
    idShapes: {
      person: { pattern: SNOWFLAKE, description: "a person's id, from Copy User ID" },
      group: { pattern: SNOWFLAKE, description: "a channel's id, from Copy Channel ID" },
      server: { pattern: SNOWFLAKE, description: "a server's id, from Copy Server ID" },
      role: { pattern: SNOWFLAKE, description: "a role's id, from Copy Role ID" },
    },
    personIdShape: SNOWFLAKE,
    format,
    // What every server and direct chat takes, with no boosts.
    files: { maxBytes: 20 * 1024 * 1024, maxPerMessage: 10 },
    secrets: [token],
    rates: { direct: CHAT_RATE, group: CHAT_RATE, thread: CHAT_RATE, overall: { perSecond: 40, burst: 5 } },

    async start(context) {
      receiving = new AbortController();
      const { signal } = receiving;
      ({ closed } = await (await parts()).receiver.start(context, signal));
    },
    stop() {
      receiving.abort();
      return closed;
    },
    check: async (signal) => (await parts()).check(signal),

    async send(message) {
      const { interactions, sender } = await parts();
      return !message.files && (await interactions.answer(message)) ? undefined : sender.send(message);
    },
    canPost: async (conversation) => (await parts()).interactions.canPost(conversation),
    download: async (attachment, signal) => (await parts()).download(attachment, signal),
    checkGroups: async (signal) => (await parts()).checkGroups(signal),
    rolesOf: async (query) => (await parts()).roles.of(query),
    readThread: async (query) => (await parts()).receiver.readThread(query),
    fetchMissed: async (query) => (await parts()).receiver.fetchMissed(query),
    async *findConversations(query) {
      yield* (await parts()).receiver.findConversations(query);
    },
    showTyping: async (conversation, signal) => (await parts()).sender.showTyping(conversation, signal),
    drafts: {
      edit: async (messageId, message) => (await parts()).sender.edit(messageId, message),
      delete: async (messageId, conversation, signal) => (await parts()).sender.delete(messageId, conversation, signal),
    },
  });
}

/** What the configuration file and the command line know of Discord. */
export const discordType: ChannelType<DiscordOptions> = {
  id: "discord",
  name: "Discord",
  schema,
  env: { token: "DISCORD_BOT_TOKEN" },
  hints: { token: "from the Developer Portal's Bot page" },
  openClaw: { groupsKey: "guilds", groupId: /^\d+$/ },
  create: discord,
};
