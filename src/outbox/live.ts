import { randomUUID } from "node:crypto";
import type { Channel } from "../channel/channel.js";
import { messageOf, NatterError } from "../errors.js";
import type { BotEvent } from "../events.js";
import type { Logger } from "../logging/logger.js";
import { pause } from "../runtime/time.js";
import type { Drafts } from "./drafts.js";
import { layOut } from "./layout.js";
import type { Pacer } from "./pacer.js";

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
    const key = `${event.type} ${event.to.conversation.id}`;
    if (this.#underWay.has(key)) return;

    const controller = new AbortController();
    this.#underWay.set(key, controller);
    this.#call(event, controller.signal)
      .catch(async (error) => {
        this.#needs.log.debug(`Could not show ${event.type}: ${messageOf(error)}`);
        if (error instanceof NatterError && error.retryAfterMs) await pause(error.retryAfterMs, controller.signal);
      })
      .finally(() => this.#underWay.delete(key));
  }

  /** A real message never waits for these. */
  cancel(conversationId: string): void {
    for (const type of ["typing", "preview"]) this.#underWay.get(`${type} ${conversationId}`)?.abort();
  }

  async #call(event: LiveEvent, signal: AbortSignal): Promise<unknown> {
    const { channel, drafts, pacer } = this.#needs;
    const { conversation } = event.to;
    if (event.type === "typing") return channel.showTyping?.(conversation, signal);

    const native = channel.preview?.isAvailable(conversation) ? channel.preview : undefined;
    if (!pacer.bookPreview(conversation, Date.now())) return undefined;
    const latest = layOut({ markdown: event.markdown }, channel.format).at(-1);
    if (!latest) return undefined;

    const preview = { conversation, kind: event.kind, text: channel.format.render(latest) };
    return native
      ? native.show({ ...preview, id: event.id, signal })
      : drafts.show({ ...preview, id: randomUUID(), plain: false });
  }
}
