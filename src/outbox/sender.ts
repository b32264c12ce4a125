import type { Store } from "../backend/backend.js";
import type { Account } from "../channel/account.js";
import type { OutboundMessage } from "../channel/channel.js";
import { NatterError } from "../errors.js";
import type { BotEvent } from "../events.js";
import { type Logger, logFault } from "../logging/logger.js";
import { OutageLog } from "../logging/outage.js";
import type { RichText } from "../markdown/rich-text.js";
import { untilAborted } from "../runtime/abort.js";
import { KeyedRunner } from "../runtime/keyed-runner.js";
import { backoffMs, pause } from "../runtime/time.js";
import { asPlainPieces, layOut } from "./layout.js";
import { LiveSignals } from "./live.js";
import { type OutboxHead, type OutboxItem, readHead, waitingConversations } from "./outbox.js";
import { Pacer } from "./pacer.js";

const RETRY = { firstMs: 500, maxMs: 15_000 };

interface Needs {
  store: Store;
  log: Logger;
  /** Asked at the last moment before each send. Unlike the signal, a no lets the sends under way finish. */
  maySend?: () => boolean;
}

/** Empties one account's outboxes: each chat in order, and no chat waiting for another. */
export class Sender {
  readonly #account: Account;
  readonly #store: Store;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  readonly #maySend: () => boolean;
  readonly #pacer: Pacer;
  readonly #outage: OutageLog;
  readonly #live: LiveSignals;
  readonly #chats = new KeyedRunner((conversationId) => this.#flush(conversationId));

  /** Sends until the signal aborts. What is left stays in the outbox. */
  constructor(account: Account, { store, log, maySend = () => true }: Needs, signal: AbortSignal) {
    this.#account = account;
    this.#store = store;
    this.#log = log;
    this.#signal = signal;
    this.#maySend = maySend;
    this.#pacer = new Pacer(account.paced ? account.channel.rates : undefined);
    this.#outage = new OutageLog(log, "sending");
    this.#live = new LiveSignals(account.channel, log);
  }

  handle(event: Extract<BotEvent, { to: unknown }>): void {
    const { id } = event.to.conversation;
    if (event.type === "outbox") this.#chats.wake(id);
    else if (!this.#chats.isRunning(id)) this.#live.show(event);
  }

  /** Finds what was left by a crash, or stored by a process whose word did not reach us. */
  async sweep(): Promise<void> {
    for (const id of await waitingConversations(this.#store, this.#account.key)) {
      if (!this.#chats.isRunning(id)) this.#chats.wake(id);
    }
  }

  idle(): Promise<void> {
    return this.#chats.idle();
  }

  async #flush(conversationId: string): Promise<void> {
    try {
      while (!this.#signal.aborted) {
        const head = await readHead(this.#store, this.#account.key, conversationId);
        if (!head) return;
        this.#live.cancel(conversationId);
        if ((await this.#deliver(head)) && head.isLast) return;
      }
    } catch (error) {
      if (!this.#signal.aborted && this.#maySend()) logFault(this.#log, error, "sending");
    }
  }

  /** Resolves with `false` if another process has taken over the message. */
  async #deliver({ item, piecesSent, markSent, remove }: OutboxHead): Promise<boolean> {
    const pieces = layOut(item, this.#account.channel.format);
    try {
      for (const [index, piece] of pieces.entries()) {
        if (index < piecesSent) continue;
        await this.#sendPiece(item, piece, index);
        if (index + 1 < pieces.length && !(await markSent(index + 1))) return false;
      }
    } catch (error) {
      if (!isFinal(error)) throw error;
      this.#log.warn(
        { conversation: item.conversation.id },
        `${error.message} \`natter undelivered\` lists the reply.`,
      );
      return remove(error.message);
    }
    return remove();
  }

  async #sendPiece({ id, conversation, kind, replyToId }: OutboxItem, piece: RichText, index: number): Promise<void> {
    const { format } = this.#account.channel;
    const message = { conversation, kind, replyToId: index === 0 ? replyToId : undefined, signal: this.#signal };
    try {
      await this.#send({ ...message, id: `${id}.${index}`, text: format.render(piece), plain: false });
    } catch (error) {
      if (!isFinal(error) || error.code !== "markup_rejected") throw error;
      for (const [part, text] of asPlainPieces(piece, format).entries()) {
        await this.#send({ ...message, id: `${id}.${index}.${part}`, text, plain: true });
      }
    }
  }

  /** Tries for as long as it takes. If a failure hid a send that did arrive, the message shows twice. */
  async #send(message: OutboundMessage): Promise<void> {
    for (let failures = 1; ; failures += 1) {
      await this.#wait(this.#pacer.bookInChat(message.conversation, Date.now()));
      await this.#wait(this.#pacer.bookOverall(Date.now()));
      try {
        await untilAborted(this.#signal, this.#account.channel.send(message));
        if (failures > 1) this.#outage.recovered();
        return;
      } catch (error) {
        if (isFinal(error) || this.#signal.aborted) throw error;
        const askedMs = error instanceof NatterError ? error.retryAfterMs : undefined;
        if (askedMs === undefined) this.#outage.failed(error);
        await this.#wait(askedMs ?? backoffMs(failures, RETRY));
      }
    }
  }

  async #wait(delayMs: number): Promise<void> {
    if (delayMs > 0) await pause(delayMs, this.#signal);
    this.#signal.throwIfAborted();
    if (!this.#maySend()) throw new Error("This process may no longer send.");
  }
}

function isFinal(error: unknown): error is NatterError {
  return error instanceof NatterError && !error.retryable;
}
