import { askedPauseMs, isFinal } from "../base/retry.js";
import { MINUTE_MS, pause } from "../base/time.js";
import type { Channel } from "../channel/channel.js";
import { type Conversation, placeOf } from "../channel/messages.js";
import { messageOf } from "../errors.js";
import type { BotEvent } from "../events.js";
import type { Logger } from "../logging/logger.js";
import type { Drafts } from "./drafts.js";
import { layOut } from "./layout.js";
import type { Pacer } from "./pacer.js";

// A platform may count refusals against the bot, and the next signal would meet the same one.
const AFTER_REFUSAL_MS = MINUTE_MS;

type LiveEvent = Extract<BotEvent, { type: "typing" | "preview" }>;

interface Needs {
  channel: Channel;
  drafts: Drafts;
  pacer: Pacer;
  log: Logger;
}

/** Typing and previews. They are not stored or retried, and one that finds its chat busy or its rate used is skipped. */
export class LiveSignals {
  readonly #needs: Needs;
  readonly #underWay = new Map<string, AbortController>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  show(event: LiveEvent): void {
    const key = `${event.type} ${placeOf(event.to.conversation)}`;
    if (this.#underWay.has(key)) return;

    const controller = new AbortController();
    this.#underWay.set(key, controller);
    this.#call(event, controller.signal)
      .catch(async (error) => {
        this.#needs.log.debug(`Could not show ${event.type}: ${messageOf(error)}`);
        const askedMs = askedPauseMs(error);
        // Typing has a limit of its own, but a preview shares that of messages.
        if (askedMs && event.type === "preview")
          this.#needs.pacer.hold(event.to.conversation, askedMs, performance.now());

        const isRefused = isFinal(error) && error.code !== "markup_rejected";
        const pauseMs = isRefused ? AFTER_REFUSAL_MS : askedMs;
        if (pauseMs) await pause(pauseMs, controller.signal);
      })
      .finally(() => this.#underWay.delete(key));
  }

  /** A real message never waits for these. */
  cancel(conversation: Conversation): void {
    for (const type of ["typing", "preview"]) this.#underWay.get(`${type} ${placeOf(conversation)}`)?.abort();
  }

  cancelAll(): void {
    for (const controller of this.#underWay.values()) controller.abort();
  }

  async #call(event: LiveEvent, signal: AbortSignal): Promise<unknown> {
    const { channel, drafts, pacer } = this.#needs;
    const { conversation } = event.to;
    if (event.type === "typing") return channel.showTyping?.(conversation, signal);

    const native = channel.preview?.isAvailable(conversation) ? channel.preview : undefined;
    if (!pacer.bookPreview(conversation, performance.now())) return undefined;
    const latest = layOut({ markdown: event.markdown }, channel.format).at(-1);
    if (!latest) return undefined;

    const preview = { conversation, kind: event.kind, text: channel.format.render(latest) };
    return native ? native.show({ ...preview, id: event.id, signal }) : drafts.show({ ...preview, plain: false });
  }
}
