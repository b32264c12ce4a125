import type { InboundMessage } from "natter/plugin-sdk";

const MAX_REMEMBERED = 100;

/** In a group, the mention is in the caption of one part of an album, and may be in the last. All parts are meant. */
export class Albums {
  /** For each recent album, its parts so far, until one of them addresses the bot. */
  readonly #recent = new Map<string, InboundMessage[] | "addressed">();

  /** What to pass on now, ending with this message. An earlier part that was accepted anyway counts as a duplicate. */
  release(message: InboundMessage): InboundMessage[] {
    const { bundleId, conversation } = message;
    if (!bundleId || conversation.kind === "direct" || message.editedAtMs !== undefined) return [message];

    const earlier = this.#recent.get(bundleId) ?? [];
    const parts = earlier === "addressed" ? [message] : [...earlier, message];
    const isAddressed = earlier === "addressed" || message.addressed;
    this.#recent.set(bundleId, isAddressed ? "addressed" : parts);

    const [oldest] = this.#recent.size > MAX_REMEMBERED ? this.#recent.keys() : [];
    if (oldest !== undefined) this.#recent.delete(oldest);
    return isAddressed ? parts.map((part) => ({ ...part, addressed: true })) : [message];
  }
}
