import type { webApi } from "@slack/bolt";
import { type Conversation, type InboundMessage, placeOf, Recent } from "natter/plugin-sdk";
import { sendingError } from "./errors.js";

const EMOJI = "eyes";
// A little longer than the time between two calls of `show`.
const LAPSE_MS = 5000;
// Slack allows 20 removals a minute, so a busier bot goes without reactions and does not leave them behind.
const MAX_A_MINUTE = 20;
const MINUTE_MS = 60_000;

interface Mark {
  reaction: { channel: string; timestamp: string; name: string };
  added: Promise<unknown>;
  /** Runs out when the reaction is to be removed. */
  timer: NodeJS.Timeout;
}

/** Slack has no typing signal for an app outside threads, so the latest message gets a reaction meanwhile. */
export class Typing {
  readonly #api: webApi.WebClient;
  readonly #latest = new Recent<string>();
  readonly #marks = new Map<string, Mark>();
  readonly #isPaced: boolean;
  #addedAtMs: number[] = [];
  /** Until when Slack has asked for a pause in each of the two methods. */
  readonly #heldUntilMs = { add: 0, remove: 0 };

  constructor(api: webApi.WebClient, { pacing = true }: { pacing?: boolean }) {
    this.#api = api;
    this.#isPaced = pacing;
  }

  note({ conversation, id }: InboundMessage): void {
    this.#latest.set(placeOf(conversation), id);
  }

  async show(conversation: Conversation): Promise<void> {
    const timestamp = this.#latest.get(placeOf(conversation)) ?? conversation.threadId;
    const key = `${conversation.id} ${timestamp}`;
    this.#marks.get(key)?.timer.refresh();
    if (!timestamp || this.#marks.has(key) || !this.#bookReaction()) return;

    const reaction = { channel: conversation.id, timestamp, name: EMOJI };
    const added = this.#api.reactions.add(reaction);
    this.#marks.set(key, { reaction, added, timer: this.#removeAfter(key, LAPSE_MS) });
    await added.catch((error) => {
      // The reaction is not there, so it needs no removal and may be added after the pause.
      if (this.#holdIfAsked("add", error)) this.#forget(key);
      throw sendingError(error);
    });
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.#marks.keys()].map((key) => this.#remove(key)));
  }

  #bookReaction(): boolean {
    const nowMs = performance.now();
    this.#addedAtMs = this.#addedAtMs.filter((atMs) => atMs > nowMs - MINUTE_MS);
    const isHeld = nowMs < Math.max(this.#heldUntilMs.add, this.#heldUntilMs.remove);
    if (isHeld || Math.max(this.#marks.size, this.#addedAtMs.length) >= MAX_A_MINUTE) return false;
    if (this.#isPaced) this.#addedAtMs.push(nowMs);
    return true;
  }

  /** Returns whether the error asks for a pause. */
  #holdIfAsked(method: "add" | "remove", error: unknown): boolean {
    const { retryAfterMs } = sendingError(error);
    if (retryAfterMs) this.#heldUntilMs[method] = performance.now() + retryAfterMs;
    return Boolean(retryAfterMs);
  }

  #forget(key: string): void {
    clearTimeout(this.#marks.get(key)?.timer);
    this.#marks.delete(key);
  }

  #removeAfter(key: string, delayMs: number): NodeJS.Timeout {
    return setTimeout(() => this.#remove(key), delayMs).unref();
  }

  async #remove(key: string): Promise<void> {
    const mark = this.#marks.get(key);
    if (!mark) return;
    clearTimeout(mark.timer);
    await mark.added.catch(() => {});
    if (this.#marks.get(key) !== mark) return;

    const heldForMs = () => this.#heldUntilMs.remove - performance.now();
    const mustWait =
      heldForMs() > 0 ||
      (await this.#api.reactions.remove(mark.reaction).then(
        () => false,
        (error) => this.#holdIfAsked("remove", error),
      ));
    if (mustWait) mark.timer = this.#removeAfter(key, Math.ceil(heldForMs()));
    else this.#marks.delete(key);
  }
}
