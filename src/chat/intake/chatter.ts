import { type Logger, logFault } from "../../base/logging/logger.js";
import { oneAtATime } from "../../base/runners.js";
import type { Account } from "../../core/channel/account.js";
import { type Conversation, type Deletion, type InboundMessage, placeOf } from "../../core/channel/messages.js";
import { addChatter, readChatter, reviseChatter, toHeard } from "../../state/chatter/chatter.js";
import type { Heard } from "../../state/sessions/transcript.js";
import type { Store } from "../../storage/backend.js";
import { historyLimitIn } from "../access/places.js";

const WRITE_EVERY_MS = 250;

/** A group or a thread whose chatter was written a moment ago. */
interface BusyPlace {
  conversation: Conversation;
  unwritten: Heard[];
  limit: number;
  inOrder: ReturnType<typeof oneAtATime>;
}

/**
 * Stores what is said in one account's groups without addressing the bot.
 *
 * - After a quiet moment, a message is stored before `keep` resolves.
 * - Those that follow it closely are stored together, so a flood costs four commits a second. A crash can lose the last
 *   quarter of a second of it.
 * - Whatever reads or changes a chat's chatter calls `flush` first.
 */
export class ChatterKeeper {
  readonly #account: string;
  readonly #store: Store;
  readonly #log: Logger;
  readonly #busy = new Map<string, BusyPlace>();

  constructor(account: string, { store, log }: { store: Store; log: Logger }) {
    this.#account = account;
    this.#store = store;
    this.#log = log;
  }

  async keep(account: Account, message: InboundMessage): Promise<void> {
    const limit = historyLimitIn(account, message.conversation);
    if (limit === 0) return;
    const { conversation, sentAtMs = Number.POSITIVE_INFINITY } = message;
    const heard = asHeard(account.channelId, message, Math.min(sentAtMs, this.#store.now()));
    if (heard.text === "") return;

    const key = placeOf(conversation);
    const busy = this.#busy.get(key);
    if (busy) {
      busy.unwritten = [...busy.unwritten, heard].slice(-limit);
      busy.limit = limit;
      return;
    }
    const place = { conversation, unwritten: [heard], limit, inOrder: oneAtATime() };
    this.#busy.set(key, place);
    await this.#write(place).finally(() => this.#writeLater(key, place));
  }

  /** Gives a kept message its new text, if it is its author who has edited it. */
  async edit({ channelId }: Account, message: InboundMessage): Promise<void> {
    const { conversation } = message;
    if (conversation.kind === "direct") return;
    await this.flush(conversation.id);
    const { id, person, text } = asHeard(channelId, message, 0);
    const kept = await readChatter(this.#store, this.#account, conversation);
    if (kept.some((heard) => heard.id === id && heard.person === person))
      await reviseChatter(this.#store, this.#account, conversation, id, text || undefined);
  }

  async forget({ conversation, messageIds }: Deletion): Promise<void> {
    if (conversation.kind === "direct") return;
    await this.flush(conversation.id);
    for (const id of messageIds) await reviseChatter(this.#store, this.#account, conversation, id, undefined);
  }

  /** Stores all that has been kept in a chat and its threads, or without an id in every chat. */
  async flush(chatId?: string): Promise<void> {
    const places = [...this.#busy.values()].filter(
      ({ conversation }) => (chatId ?? conversation.id) === conversation.id,
    );
    await Promise.all(places.map((place) => this.#write(place)));
  }

  #write(place: BusyPlace): Promise<void> {
    return place.inOrder(async () => {
      const messages = place.unwritten.splice(0);
      if (messages.length > 0)
        await addChatter(this.#store, this.#account, place.conversation, { messages, limit: place.limit });
    });
  }

  #writeLater(key: string, place: BusyPlace): void {
    const writeOrRest = async () => {
      const wasQuiet = place.unwritten.length === 0;
      await this.#write(place).catch((error) => logFault(this.#log, error, "keeping a group's messages"));
      if (wasQuiet && place.unwritten.length === 0) this.#busy.delete(key);
      else this.#writeLater(key, place);
    };
    setTimeout(writeOrRest, WRITE_EVERY_MS).unref();
  }
}

function asHeard(channelId: string, message: InboundMessage, sentAtMs: number): Heard {
  const text = message.forwarded ? `(forwarded) ${message.text}` : message.text;
  return toHeard(channelId, { ...message, text, sentAtMs });
}
