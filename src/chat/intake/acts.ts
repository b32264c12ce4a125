import { Recent } from "../../base/recent.js";
import { SECOND_MS } from "../../base/time.js";
import { type InboundMessage, placeOf } from "../../core/channel/messages.js";

const FORWARD_WITHIN_MS = SECOND_MS;
// A client sends the parts of a long text one after another, and a slow line spreads them out.
const REST_WITHIN_MS = 2 * SECOND_MS;
const MAX_REMEMBERED_SENDERS = 500;
const MAX_HELD_PARTS = 50;

export interface Part {
  message: InboundMessage;
  /** The id of the part before it. */
  follows?: string;
}

interface Act {
  last: InboundMessage;
  sentAtMs: number;
  isAddressed: boolean;
  /** The parts so far, while none has addressed the bot. */
  unaddressed: Part[];
}

/**
 * Recognizes one act that a platform delivers as several messages: a long text that was cut, or forwards and the comment
 * beside them. Its parts share a mention. This is held in memory, so a restart between two parts leaves them apart.
 */
export class Acts {
  readonly #bySender = new Recent<Act>(MAX_REMEMBERED_SENDERS);

  /** `earlier` are the parts to take in again first, as this message has brought their mention. */
  add(message: InboundMessage, nowMs: number): { earlier: Part[]; part: Part } {
    const { conversation, sender, sentAtMs = nowMs } = message;
    const alone = { earlier: [], part: { message } };
    if (message.native || message.answerIn || message.editedAtMs !== undefined || sender.isBot) return alone;

    const key = `${placeOf(conversation)} ${sender.id}`;
    const known = this.#bySender.get(key);
    const act = known && continues(known, message, sentAtMs) ? known : undefined;
    const isAddressed = Boolean(message.addressed || act?.isAddressed);
    const part = { message, follows: act?.last.id };
    const held = act?.unaddressed ?? [];
    const unaddressed = isAddressed || conversation.kind === "direct" ? [] : [...held, part].slice(-MAX_HELD_PARTS);
    // A repeat of the last part must not end its act.
    if (known?.last.id === message.id) return known.isAddressed ? { earlier: [], part: addressed({ message }) } : alone;

    this.#bySender.set(key, { last: message, sentAtMs, isAddressed, unaddressed });
    return isAddressed
      ? { earlier: held.map(addressed).map(withRestToCome), part: addressed(part) }
      : { earlier: [], part };
  }
}

const addressed = (part: Part): Part => ({ ...part, message: { ...part.message, addressed: true } });

function withRestToCome(part: Part): Part {
  return part.message.cut ? { ...part, message: { ...part.message, cut: "likely" } } : part;
}

/** Telegram sends a comment ahead of its forward, and Discord behind it. */
function continues({ last, sentAtMs: lastAtMs }: Act, message: InboundMessage, sentAtMs: number): boolean {
  const gapMs = Math.abs(sentAtMs - lastAtMs);
  if (last.cut && gapMs <= REST_WITHIN_MS) return true;
  return Boolean(message.forwarded || last.forwarded) && gapMs <= FORWARD_WITHIN_MS;
}
