import { Recent } from "../../base/recent.js";
import { type InboundMessage, placeOf } from "../../core/channel/messages.js";
import type { OutboxItem } from "../../state/outbox/outbox.js";

const MAX_IN_A_ROW = 50;

/**
 * What stands last in each group, to tell whether an answer will come right under its question. The process that
 * receives an account's messages also sends its replies, so this needs no store. What it does not know counts as busy.
 */
export class LastSaid {
  /** The ids of the latest message, and of the parts before it if it came in several. */
  readonly #byPlace = new Recent<{ senderId: string; ids: string[]; isOpen: boolean }>();

  received({ id, conversation, sender, editedAtMs, cut, forwarded, bundleId }: InboundMessage): void {
    if (conversation.kind === "direct" || editedAtMs !== undefined) return;
    const last = this.#byPlace.get(placeOf(conversation));
    const isPart = last?.senderId === sender.id && (last.isOpen || forwarded);
    const ids = isPart ? [...last.ids, id].slice(-MAX_IN_A_ROW) : [id];
    const isOpen = Boolean(cut || forwarded || bundleId);
    this.#byPlace.set(placeOf(conversation), { senderId: sender.id, ids, isOpen });
  }

  /** Notes an item that is going out. Returns the id of its question, if other messages have come between them. */
  sending({ conversation, questionId, causeId, kind }: OutboxItem): string | undefined {
    const askedId = questionId ?? causeId;
    const place = placeOf(conversation);
    if (askedId !== undefined && this.#byPlace.get(place)?.ids.includes(askedId)) return undefined;
    // This item now stands between the latest message and the answer to that.
    if (askedId !== undefined || kind === "post") this.#byPlace.delete(place);
    return questionId;
  }
}
