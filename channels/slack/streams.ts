import type { types, webApi } from "@slack/bolt";
import { type Conversation, clipLine, type DraftSource, type OutboundMessage, Recent } from "natter/plugin-sdk";
import { sendingError } from "./errors.js";
import type { AgentSessions } from "./sessions.js";

// What one message of ours holds. A longer answer is cut into several, which an edit can follow and a stream cannot.
const MAX_LENGTH = 4000;
const MAX_TITLE_LENGTH = 200;

/** What a stream shows so far. */
interface Shown {
  text: string;
  tools: string[];
}

/**
 * Drafts as Slack's own streams, with a task card for each tool. A stream can only grow. Whatever it cannot show stops it,
 * and the message is edited from then on, so the finished answer never depends on a stream.
 */
export class Streams {
  teamId: string | undefined;
  readonly #api: webApi.WebClient;
  readonly #sessions: AgentSessions;
  readonly #open = new Recent<Shown | undefined>();

  constructor(api: webApi.WebClient, sessions: AgentSessions) {
    this.#api = api;
    this.#sessions = sessions;
  }

  /** Resolves with the message's id, or with `undefined` if it has to be posted as an ordinary one. */
  async start({ conversation, draft }: OutboundMessage): Promise<string | undefined> {
    const { id, threadId, kind } = conversation;
    const askerId = this.#sessions.askerIn(conversation);
    const step = draft && stepTo(draft, { text: "", tools: [] });
    if (!step || !threadId || !askerId || !this.#sessions.covers(conversation)) return undefined;

    const recipient = kind === "direct" ? {} : { recipient_user_id: askerId, recipient_team_id: this.teamId };
    const started = await this.#api.chat
      .startStream({ channel: id, thread_ts: threadId, chunks: step.chunks, ...recipient })
      // Slack lets an app start only about 20 streams a minute. Waiting for the next would hold up the answer.
      .catch((error) => (sendingError(error).code === "rate_limited" ? undefined : nothingIfRefused(error)));
    if (!started) return undefined;
    const messageId = `${id} ${started.ts}`;
    this.#open.set(messageId, step.shown);
    return messageId;
  }

  /** Resolves with `false` if the message is no stream any more, and so has to be edited. */
  async append(messageId: string, { conversation, draft }: OutboundMessage): Promise<boolean> {
    const shown = this.#open.get(messageId);
    if (!shown) return false;
    const step = draft && stepTo(draft, shown);
    if (step?.chunks.length === 0) return true;

    const appending = step && this.#api.chat.appendStream({ ...locate(messageId), chunks: step.chunks });
    if (await appending?.catch(nothingIfRefused)) {
      this.#open.set(messageId, step?.shown);
      return true;
    }
    await this.stop(messageId, conversation);
    return false;
  }

  isOpen(messageId: string): boolean {
    return this.#open.get(messageId) !== undefined;
  }

  /** Slack refuses if it has stopped the stream itself, after some minutes or at the Stop button. */
  async stop(messageId: string, conversation: Conversation): Promise<void> {
    const session_status = this.#sessions.statusOf(conversation);
    await this.#api.chat.stopStream({ ...locate(messageId), session_status }).catch(nothingIfRefused);
    this.#open.set(messageId, undefined);
  }
}

export function locate(messageId: string): { channel: string; ts: string } {
  const [channel = "", ts = ""] = messageId.split(" ");
  return { channel, ts };
}

/** The chunks that make a stream show a draft. `undefined` if appending cannot do that. */
function stepTo(
  { markdown, tool }: DraftSource,
  before: Shown,
): { chunks: types.AnyChunk[]; shown: Shown } | undefined {
  const text = inert(markdown);
  if (markdown.length > MAX_LENGTH || !text.startsWith(before.text)) return undefined;

  const title = tool && inert(clipLine(tool, MAX_TITLE_LENGTH));
  const tools = title && title !== before.tools.at(-1) ? [...before.tools, title] : before.tools;
  const added = text.slice(before.text.length);
  const words: types.AnyChunk[] = added ? [{ type: "markdown_text", text: added }] : [];
  // A new card completes the one before it.
  const cards = tools.map(
    (title, i): types.AnyChunk => ({
      type: "task_update",
      id: `tool-${i}`,
      title,
      status: i + 1 < tools.length ? "complete" : "in_progress",
    }),
  );
  return { chunks: [...words, ...(tools === before.tools ? [] : cards.slice(-2))], shown: { text, tools } };
}

/**
 * A stream takes only Markdown, and has no switch for pings or unfurling. A zero-width space breaks each mention, entity,
 * link and address. It goes after a character, so the start of a text stays the same as the text grows.
 */
export function inert(markdown: string): string {
  return markdown.replace(/[<@]|&(?=[#\w])|\](?=[(:[])|:(?=\/)|\.(?=\p{L})|\\(?=[./:])/gu, "$&\u200b");
}

function nothingIfRefused(error: unknown): undefined {
  const failure = sendingError(error);
  if (failure.retryable) throw failure;
}
