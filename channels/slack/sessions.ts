import type { webApi } from "@slack/bolt";
import { type Conversation, clipLine, type InboundMessage, placeOf, Recent, retryDelayMs } from "natter/plugin-sdk";
import { sendingError } from "./errors.js";

// Two calls of `show` may be this far apart, as one is skipped while the chat is being sent something.
const LAPSE_MS = 9000;
const MAX_TITLE_LENGTH = 80;
const BACKOFF = { firstMs: 500, maxMs: 60_000 };

interface Work {
  conversation: Conversation;
  begun: Promise<unknown>;
  /** Runs out when the turn has given no sign of life. */
  timer: NodeJS.Timeout;
}

/** Slack's agent sessions, one for each thread. While one is `processing`, it shows that, with a Stop button. */
export class AgentSessions {
  /** Only an app that is declared an agent can have them. */
  isAgent = false;
  readonly #api: webApi.WebClient;
  readonly #threads = new Recent<{ title?: string; askerId: string }>();
  readonly #refused = new Recent<true>();
  readonly #working = new Map<string, Work>();
  readonly #retries = new Map<string, Omit<Work, "begun">>();

  constructor(api: webApi.WebClient) {
    this.#api = api;
  }

  /** A session is named after its first question. */
  note({ conversation, answerIn = conversation, sender, text, botName }: InboundMessage): void {
    if (!this.covers(answerIn)) return;
    const question = clipLine(text.replace(`@${botName}`, "").trim(), MAX_TITLE_LENGTH);
    const title = this.#threads.get(placeOf(answerIn))?.title ?? (question || undefined);
    this.#threads.set(placeOf(answerIn), { title, askerId: sender.id });
  }

  covers(conversation: Conversation): boolean {
    return this.isAgent && conversation.threadId !== undefined && !this.#refused.has(placeOf(conversation));
  }

  /** Who wrote last in a thread. */
  askerIn(conversation: Conversation): string | undefined {
    return this.#threads.get(placeOf(conversation))?.askerId;
  }

  statusOf(conversation: Conversation): "processing" | "active" {
    return this.#working.has(placeOf(conversation)) ? "processing" : "active";
  }

  /** Resolves with `false` if there is no session to show it in. */
  async show(conversation: Conversation): Promise<boolean> {
    if (!this.covers(conversation)) return false;
    const key = placeOf(conversation);
    if (this.#working.get(key)?.timer.refresh()) return true;

    const begun = this.#setStatus(conversation, "processing");
    const timer = setTimeout(() => this.end(conversation), LAPSE_MS).unref();
    this.#working.set(key, { conversation, begun, timer });
    try {
      await begun;
      return true;
    } catch (error) {
      const failure = sendingError(error);
      clearTimeout(timer);
      this.#working.delete(key);
      if (failure.code !== "refused") throw failure;
      this.#refused.set(key, true);
      return false;
    }
  }

  /** Never rejects. With `evenIfUnknown`, it also ends what another process began. */
  async end(conversation: Conversation, { evenIfUnknown = false } = {}): Promise<void> {
    const work = this.#working.get(placeOf(conversation));
    if (!work && !evenIfUnknown) return;
    clearTimeout(work?.timer);
    this.#working.delete(placeOf(conversation));
    await work?.begun.catch(() => {});
    await this.#settle(conversation);
  }

  async endAll(): Promise<void> {
    const open = [...this.#working.values(), ...this.#retries.values()];
    await Promise.all(open.map(({ conversation }) => this.end(conversation, { evenIfUnknown: true })));
    for (const { timer } of this.#retries.values()) clearTimeout(timer);
    this.#retries.clear();
  }

  /** Makes the session's status what it should be now. If that fails, it is tried again in the background. */
  async #settle(conversation: Conversation, attempt = 1): Promise<void> {
    const key = placeOf(conversation);
    const failure = await this.#setStatus(conversation, this.statusOf(conversation)).then(
      () => undefined,
      sendingError,
    );
    clearTimeout(this.#retries.get(key)?.timer);
    this.#retries.delete(key);
    if (!failure?.retryable) return;

    const again = () => this.#settle(conversation, attempt + 1);
    this.#retries.set(key, { conversation, timer: setTimeout(again, retryDelayMs(failure, attempt, BACKOFF)).unref() });
  }

  /** Slack takes the title only from the call that makes the session, so a name that a person chose stays. */
  #setStatus(conversation: Conversation, status: string): Promise<unknown> {
    const { title } = this.#threads.get(placeOf(conversation)) ?? {};
    const where = { channel_id: conversation.id, thread_ts: conversation.threadId };
    return this.#api.agents.sessions.setStatus({ ...where, status, title });
  }
}
