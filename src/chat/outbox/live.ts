import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { parseMarkdown } from "../../base/markdown/parse.js";
import { askedPauseMs, isFinal } from "../../base/retry.js";
import { MINUTE_MS, pause, SECOND_MS } from "../../base/time.js";
import type { Channel } from "../../core/channel/channel.js";
import { type Conversation, type DraftSource, placeOf } from "../../core/channel/messages.js";
import type { BotEvent } from "../../state/events.js";
import type { Drafts } from "./drafts.js";
import { layOutInSlices } from "./layout.js";
import type { Pacer } from "./pacer.js";
import { TypingQueue } from "./typing-queue.js";

// A platform may count refusals against the bot, and the next signal would meet the same one.
const AFTER_REFUSAL_MS = MINUTE_MS;
// A running turn asks for typing more often than this.
const TURN_SILENCE_MS = 5 * SECOND_MS;

type LiveEvent = Extract<BotEvent, { type: "typing" | "preview" }>;

interface Needs {
  channel: Channel;
  drafts: Drafts;
  pacer: Pacer;
  log: Logger;
  /** Asked at the last moment, as typing may have waited. */
  mayShow(conversation: Conversation): boolean;
}

/**
 * Typing and previews. They are not stored or retried, and use only the room that real messages leave. One that finds
 * its chat busy or its chat's rate used is skipped. For the account's rate, typing waits and a preview does not.
 */
export class LiveSignals {
  readonly #needs: Needs;
  readonly #underWay = new Map<string, AbortController>();
  readonly #typing: TypingQueue;
  /** The places where the platform's own preview is showing. */
  readonly #previewed = new Set<string>();
  /** When a running turn last asked for typing in each conversation, the earliest first. */
  readonly #turnSeenAtMs = new Map<string, number>();

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#typing = new TypingQueue(needs.pacer, (conversation) =>
      this.#start("typing", conversation, (signal) => this.#type(conversation, signal)),
    );
  }

  show(event: LiveEvent): void {
    const { conversation } = event.to;
    if (event.type === "preview") {
      // A first sign of life matters more than a newer draft.
      if (!this.#typing.hasUrgent) this.#start("preview", conversation, (signal) => this.#preview(event, signal));
    } else if (this.#needs.channel.showTyping) {
      this.#forgetEndedTurns();
      this.#turnSeenAtMs.delete(placeOf(conversation));
      this.#turnSeenAtMs.set(placeOf(conversation), performance.now());
      void this.#typing.add(conversation);
    }
  }

  /** Typing, unless a running turn sees to it. Resolves with `false` if the account had no room for it. */
  async showWaiting(conversation: Conversation, options: { isUrgent: boolean }): Promise<boolean> {
    this.#forgetEndedTurns();
    return this.#turnSeenAtMs.has(placeOf(conversation)) || this.#typing.add(conversation, options);
  }

  /** A real message never waits for these. */
  cancel(conversation: Conversation): void {
    this.#typing.remove(conversation);
    this.#previewed.delete(placeOf(conversation));
    for (const type of ["typing", "preview"]) this.#underWay.get(`${type} ${placeOf(conversation)}`)?.abort();
  }

  /** A preview that is still being laid out must not show once its turn has withdrawn it. */
  cancelPreview(conversation: Conversation): void {
    this.#underWay.get(`preview ${placeOf(conversation)}`)?.abort();
  }

  /** Removes the platform's own preview, unless a message has done that. */
  clearPreview(conversation: Conversation): void {
    if (!this.#previewed.delete(placeOf(conversation))) return;
    this.#start("clearing", conversation, async (signal) => this.#needs.channel.preview?.clear?.(conversation, signal));
  }

  cancelAll(): void {
    this.#typing.clear();
    for (const controller of this.#underWay.values()) controller.abort();
  }

  #forgetEndedTurns(): void {
    for (const [key, atMs] of this.#turnSeenAtMs) {
      if (performance.now() - atMs < TURN_SILENCE_MS) return;
      this.#turnSeenAtMs.delete(key);
    }
  }

  #start(
    type: LiveEvent["type"] | "clearing",
    conversation: Conversation,
    call: (signal: AbortSignal) => Promise<unknown>,
  ): void {
    const { pacer, log, mayShow } = this.#needs;
    const key = `${type} ${placeOf(conversation)}`;
    if (this.#underWay.has(key) || !mayShow(conversation)) return;

    const controller = new AbortController();
    this.#underWay.set(key, controller);
    call(controller.signal)
      .catch(async (error) => {
        log.debug(`Could not show ${type}: ${messageOf(error)}`);
        const askedMs = askedPauseMs(error);
        if (askedMs) pacer.holdTyping(askedMs, performance.now());
        // A preview shares the limit of messages. Typing may have one of its own, so it must not hold up a reply.
        if (askedMs && type === "preview") pacer.hold(conversation, askedMs, performance.now());

        const isRefused = isFinal(error) && error.code !== "markup_rejected";
        const pauseMs = isRefused ? AFTER_REFUSAL_MS : askedMs;
        if (pauseMs) await pause(pauseMs, controller.signal);
      })
      .finally(() => this.#underWay.delete(key));
  }

  async #type(conversation: Conversation, signal: AbortSignal): Promise<unknown> {
    const { channel, pacer } = this.#needs;
    return pacer.bookTyping(conversation, performance.now()) && channel.showTyping?.(conversation, signal);
  }

  async #preview(event: Extract<LiveEvent, { type: "preview" }>, signal: AbortSignal): Promise<unknown> {
    const { channel, drafts, pacer } = this.#needs;
    const { conversation } = event.to;
    const native = channel.preview?.isAvailable(conversation) ? channel.preview : undefined;
    if (!pacer.bookPreview(conversation, performance.now())) return undefined;
    const latest = (await layOutInSlices({ markdown: event.markdown }, channel.format, signal)).at(-1);
    if (!latest || signal.aborted) return undefined;

    const preview = { conversation, kind: event.kind, text: channel.format.render(latest) };
    if (!native) return drafts.show({ ...preview, plain: false, draft: sourceOf(event) });
    this.#previewed.add(placeOf(conversation));
    return native.show({ ...preview, id: event.id, signal });
  }
}

/** Reasoning has none, as the answer replaces it. */
function sourceOf({ kind, markdown, isTool }: Extract<LiveEvent, { type: "preview" }>): DraftSource | undefined {
  if (kind !== "answer") return undefined;
  if (!isTool) return { markdown };
  const end = Math.max(0, markdown.lastIndexOf("\n\n"));
  return { markdown: markdown.slice(0, end), tool: parseMarkdown(markdown.slice(end)).text };
}
