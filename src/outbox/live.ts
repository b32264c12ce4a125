import type { Channel } from "../channel/channel.js";
import { messageOf, NatterError } from "../errors.js";
import type { BotEvent } from "../events.js";
import type { Logger } from "../logging/logger.js";
import { pause } from "../runtime/time.js";
import { layOut } from "./layout.js";

type LiveEvent = Extract<BotEvent, { type: "typing" | "preview" }>;

/** Typing and previews. They are not stored or retried, and one that finds its chat busy is skipped. */
export class LiveSignals {
  readonly #channel: Channel;
  readonly #log: Logger;
  readonly #underWay = new Map<string, AbortController>();

  constructor(channel: Channel, log: Logger) {
    this.#channel = channel;
    this.#log = log;
  }

  show(event: LiveEvent): void {
    const { id } = event.to.conversation;
    if (this.#underWay.has(id)) return;

    const controller = new AbortController();
    this.#underWay.set(id, controller);
    this.#call(event, controller.signal)
      .catch((error) => {
        this.#log.debug(`Could not show ${event.type}: ${messageOf(error)}`);
        return error instanceof NatterError && error.retryAfterMs
          ? pause(error.retryAfterMs, controller.signal)
          : undefined;
      })
      .finally(() => this.#underWay.delete(id));
  }

  /** A real message never waits for these. */
  cancel(conversationId: string): void {
    this.#underWay.get(conversationId)?.abort();
  }

  async #call(event: LiveEvent, signal: AbortSignal): Promise<unknown> {
    const { conversation } = event.to;
    const { format, preview } = this.#channel;
    if (event.type === "typing") return this.#channel.showTyping?.(conversation, signal);

    const latest = layOut({ markdown: event.markdown }, format).at(-1);
    return (
      latest && preview?.show({ id: event.id, kind: event.kind, text: format.render(latest), conversation, signal })
    );
  }
}
