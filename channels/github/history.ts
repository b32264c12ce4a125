import type { GitHubAdapter } from "@chat-adapter/github";
import type { Conversation, EarlierMessage, Lead, LeadQuery, MissedQuery, ThreadQuery } from "natter/plugin-sdk";
import { type Comment, conversationAt, type Identity, isHeard, readComment, toEarlier } from "./comments.js";
import type { Keys } from "./options.js";

const PAGE_SIZE = 100;
const UNHEARD_OPENING = "[This was opened by someone who is not a collaborator, so its title and text are left out.]";

const numberIn = (url: string) => Number(url.split("/").at(-1));

function repositoryOf(id: string) {
  const [owner = "", repo = ""] = id.split("/");
  return { owner, repo };
}

function issueOf({ id, threadId = "" }: Conversation) {
  const [number = 0, reviewCommentId] = threadId.split(":rc:").map(Number);
  return { ...repositoryOf(id), number, reviewCommentId };
}

/** Reads comments with the adapter's client. Its own history has only the first page, and not who is a collaborator. */
export class History {
  readonly #api: GitHubAdapter["octokit"];
  readonly #keys: Keys;
  readonly #bot: Identity;

  constructor(api: GitHubAdapter["octokit"], keys: Keys, bot: Identity) {
    this.#api = api;
    this.#keys = keys;
    this.#bot = bot;
  }

  async readThread({ conversation, beforeId, limit, signal }: ThreadQuery): Promise<EarlierMessage[]> {
    const { owner, repo, number } = issueOf(conversation);
    const [{ data: issue }, comments] = await Promise.all([
      this.#api.issues.get({ owner, repo, issue_number: number, request: { signal } }),
      limit > 0 ? this.#comments(conversation, signal) : [],
    ]);
    const isShown = (comment: Comment) => comment.user?.id === this.#bot.id || isHeard(this.#keys, comment);
    const body = isShown(issue) ? `# ${issue.title}\n\n${issue.body ?? ""}`.trim() : UNHEARD_OPENING;
    const earlier = comments.filter((comment) => comment.id < Number(beforeId) && isShown(comment));
    return [{ ...issue, body }, ...earlier.slice(-limit)].map((comment) => toEarlier(this.#bot, comment));
  }

  /** GitHub delivers a webhook once, whether or not anybody is there. */
  async fetchMissed({ conversation, afterId, sinceMs, signal }: MissedQuery) {
    if (conversation.threadId === undefined) return [];
    const isMissed = ({ id, created_at, user }: Comment) =>
      id > Number(afterId) && Date.parse(created_at) >= sinceMs && user?.id !== this.#bot.id;
    return (await this.#comments(conversation, signal, new Date(sinceMs).toISOString()))
      .filter((comment) => isMissed(comment) && isHeard(this.#keys, comment))
      .map((comment) => ({ ...readComment(this.#bot, comment), conversation }));
  }

  /** The places in the listed repositories where one of the latest comments calls on the bot. */
  async *findConversations({ groupIds, sinceMs, signal }: LeadQuery): AsyncIterable<Lead> {
    const calls = (comment: Comment) => isHeard(this.#keys, comment) && readComment(this.#bot, comment).addressed;
    const since = new Date(sinceMs).toISOString();

    for (const id of groupIds.filter((id) => id.includes("/"))) {
      const latest = { sort: "created", direction: "desc", per_page: PAGE_SIZE } as const;
      const query = { ...repositoryOf(id), ...latest, since, request: { signal } };
      const [onIssues, onReviews] = await Promise.all([
        this.#api.issues.listCommentsForRepo(query).catch(noneIfClosed),
        this.#api.pulls.listReviewCommentsForRepo(query).catch(noneIfClosed),
      ]);
      for (const { issue_url } of onIssues?.data.filter(calls) ?? [])
        yield { conversation: conversationAt(id, numberIn(issue_url)) };
      for (const { pull_request_url, in_reply_to_id, id: own } of onReviews?.data.filter(calls) ?? [])
        yield { conversation: conversationAt(id, numberIn(pull_request_url), in_reply_to_id ?? own) };
    }
  }

  async #comments(conversation: Conversation, signal: AbortSignal, since?: string): Promise<Comment[]> {
    const { owner, repo, number, reviewCommentId } = issueOf(conversation);
    const query = { owner, repo, per_page: PAGE_SIZE, ...(since && { since }), request: { signal } };
    if (!reviewCommentId) return this.#api.paginate(this.#api.issues.listComments, { ...query, issue_number: number });
    const all = await this.#api.paginate(this.#api.pulls.listReviewComments, { ...query, pull_number: number });
    return all.filter(({ id, in_reply_to_id = id }) => in_reply_to_id === reviewCommentId);
  }
}

/** One repository that the bot cannot see must not end the search in the others. */
function noneIfClosed(error: { status?: number }): undefined {
  if (error.status !== 404) throw error;
  return undefined;
}
