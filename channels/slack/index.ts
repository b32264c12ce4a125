import { type Channel, type ChannelType, checkChannelOptions, defineChannel, lazily } from "natter/plugin-sdk";
import { type SlackOptions, schema } from "./options.js";
import { format } from "./render.js";

export type { SlackOptions };

const PERSON_ID = /^[UW][A-Z\d]+$/;
const GROUP_ID = /^[CG][A-Z\d]+$/;

/** A Slack app, by Socket Mode or by HTTP. Bolt is loaded on first use. */
export function slack({ accountId, ...options }: SlackOptions): Channel {
  const { botToken, appToken, signingSecret, apiRoot, threadPerQuestion, ...settings } = checkChannelOptions(
    "slack",
    schema,
    options,
  );
  const access = {
    botToken,
    appToken,
    signingSecret,
    apiRoot,
    linkPreview: settings.linkPreview,
    pacing: settings.pacing,
    threadPerQuestion,
  };
  const workspace = lazily(async () => new (await import("./workspace.js")).Workspace(access));
  let receiving = new AbortController();

  return defineChannel({
    id: "slack",
    accountId,
    settings,
    idShapes: {
      person: { pattern: PERSON_ID, description: "a person's id, such as U012AB3CD" },
      group: { pattern: GROUP_ID, description: "a channel's id, such as C012AB3CD" },
      server: { pattern: /^[TE][A-Z\d]+$/, description: "a workspace's id, such as T012AB3CD" },
      role: { pattern: /^S[A-Z\d]+$/, description: "a user group's id, such as S012AB3CD" },
      directChat: { pattern: /^D[A-Z\d]+$/, description: "a direct chat's id, such as D012AB3CD" },
    },
    personIdShape: PERSON_ID,
    usesWebhook: !appToken,
    format,
    // Slack takes 1 GB, but the chat's other replies wait while a file goes up.
    files: { maxBytes: 50 * 1024 * 1024, maxPerMessage: 10 },
    commandPrefix: "!",
    secrets: [botToken, appToken, signingSecret].filter((secret) => secret !== undefined),
    // Slack allows a message a second in a chat, several hundred a minute in all, and 50 edits a minute.
    rates: {
      direct: { perSecond: 1, burst: 3 },
      group: { perSecond: 1, burst: 3 },
      overall: { perSecond: 5, burst: 20 },
      drafts: { perSecond: 35 / 60, burst: 5 },
    },

    async start(context) {
      receiving = new AbortController();
      const { signal } = receiving;
      await (await workspace()).connect(context, signal);
    },
    async stop() {
      receiving.abort();
      await (await workspace()).stopTyping();
    },
    check: async () => (await workspace()).check(),

    send: async (message) => (await workspace()).agent.send(message),
    canPost: async (conversation) => (await workspace()).canPost(conversation),
    download: async (attachment, signal) => (await workspace()).download(attachment, signal),
    canReply: ({ threadId }) => threadId === undefined,
    rolesOf: async (query) => (await workspace()).roles.of(query),
    readThread: async (query) => (await workspace()).readThread(query),
    fetchMissed: async (query) => (await workspace()).fetchMissed(query),
    async *findConversations(query) {
      yield* (await workspace()).findConversations(query);
    },
    showTyping: async (conversation) => (await workspace()).showTyping(conversation),
    pacesTyping: true,
    drafts: {
      edit: async (messageId, message) => (await workspace()).agent.edit(messageId, message),
      delete: async (messageId, conversation) => (await workspace()).agent.delete(messageId, conversation),
    },
  });
}

/** What the configuration file and the command line know of Slack. */
export const slackType: ChannelType<SlackOptions> = {
  id: "slack",
  name: "Slack",
  schema,
  env: { botToken: "SLACK_BOT_TOKEN", appToken: "SLACK_APP_TOKEN", signingSecret: "SLACK_SIGNING_SECRET" },
  hints: {
    botToken: "from the app's OAuth & Permissions page",
    appToken: "from the app's Basic Information page",
    signingSecret: "only if there is no app token",
  },
  openClaw: {
    groupsKey: "channels",
    groupId: GROUP_ID,
    wildcardRefusal: "on Slack this would open group messages too.",
  },
  create: slack,
};
