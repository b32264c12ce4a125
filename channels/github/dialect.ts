import type { GitHubAdapter } from "@chat-adapter/github";
import { type Dialect, importPeer, type SdkLogger } from "natter/chat-sdk";
import { messageOf, NatterError } from "natter/plugin-sdk";
import { z } from "zod";
import { conversationAt, type Identity, isHeard, readComment } from "./comments.js";
import { History } from "./history.js";
import type { Keys } from "./options.js";

const text = z.string().optional();

const withComment = z.object({
  comment: z.object({
    id: z.number(),
    body: text.nullable(),
    user: z.object({ id: z.number(), login: z.string(), type: text }).nullish(),
    author_association: text,
    created_at: z.string(),
    path: text,
    diff_hunk: text,
  }),
});

function commentIn(body: string) {
  try {
    return withComment.parse(JSON.parse(body)).comment;
  } catch {
    return undefined;
  }
}

async function identify(api: GitHubAdapter["octokit"], { isApp }: { isApp: boolean }): Promise<Identity> {
  if (!isApp) {
    const { id, login } = (await api.users.getAuthenticated()).data;
    return { id, name: login };
  }
  const name = `${(await api.apps.getAuthenticated()).data?.slug}`;
  return { id: (await api.users.getByUsername({ username: `${name}[bot]` })).data.id, name };
}

function refuseCredentials(cause: { status?: number }): never {
  if (cause.status !== 401 && cause.status !== 404) throw cause;
  const message = `GitHub does not accept token, or appId, privateKey and installationId (${messageOf(cause)}).`;
  throw new NatterError(message, { code: "bad_token", cause });
}

export async function loadDialect(keys: Keys, logger: SdkLogger): Promise<Dialect> {
  const { createGitHubAdapter } = await importPeer("@chat-adapter/github", () => import("@chat-adapter/github"));
  const { webhookSecret, token, appId, privateKey = "", installationId, apiUrl = "https://api.github.com" } = keys;
  const auth = token ? { token } : { appId: String(appId), privateKey, installationId: Number(installationId) };
  const create = (identity: { userName?: string; botUserId?: number } = {}) => {
    const adapter = createGitHubAdapter({ ...auth, ...identity, webhookSecret, apiUrl, logger });
    // Its client would write each failed request to the console.
    Object.assign(adapter.octokit.log, { warn: logger.warn, error: logger.warn });
    return adapter;
  };

  // The adapter would carry on without knowing who it is, and then hear its own comments.
  const bot = await identify(create().octokit, { isApp: !token }).catch(refuseCredentials);
  const adapter = create({ userName: bot.name, botUserId: bot.id });
  const history = new History(adapter.octokit, keys, bot);

  return {
    adapter,
    check: async () => `@${bot.name}`,
    read: ({ raw }) => readComment(bot, withComment.parse(raw).comment),
    readThread: (query) => history.readThread(query),
    fetchMissed: (query) => history.fetchMissed(query),
    findConversations: (query) => history.findConversations(query),

    locate({ threadId }) {
      const { owner, repo, prNumber, reviewCommentId } = adapter.decodeThreadId(threadId);
      return conversationAt(`${owner}/${repo}`, prNumber, reviewCommentId);
    },

    /** The adapter comments on an issue and on a pull request in the same way. */
    threadIdOf({ id, threadId }) {
      if (threadId) return `github:${id}:${threadId}`;
      throw new NatterError("A comment on GitHub needs the number of an issue as its thread.", { code: "refused" });
    },

    /**
     * Anyone can comment, and Markdown can be made slow to parse. A comment that is not to be heard therefore reaches the
     * adapter under no event's name, and it checks only the signature.
     */
    async aroundWebhook(request, handle) {
      const body = await request.text();
      const comment = commentIn(body);
      const headers = new Headers(request.headers);
      if (!comment || !isHeard(keys, comment)) headers.delete("x-github-event");
      return handle(new Request(request.url, { method: "POST", headers, body }));
    },
  };
}
