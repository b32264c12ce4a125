import { setMaxListeners } from "node:events";
import { untilAborted } from "../../base/abort.js";
import { type Logger, logFault } from "../../base/logging/logger.js";
import { OutageLog } from "../../base/logging/outage.js";
import type { RichText } from "../../base/markdown/rich-text.js";
import { askedPauseMs, isFinal, retry } from "../../base/retry.js";
import { KeyedRunner } from "../../base/runners.js";
import { pause } from "../../base/time.js";
import type { Account } from "../../core/channel/account.js";
import type { Conversation, OutboundMessage } from "../../core/channel/messages.js";
import type { BotEvent } from "../../state/events.js";
import { type OutboxHead, type OutboxItem, readHead, waitingConversations } from "../../state/outbox/outbox.js";
import { markUndelivered } from "../../state/outbox/undelivered.js";
import type { Change, Store } from "../../storage/backend.js";
import type { Stats } from "../stats.js";
import { Drafts, SEND_BACKOFF } from "./drafts.js";
import { asPlainPieces, layOutInSlices, withCommandPrefix } from "./layout.js";
import { LiveSignals } from "./live.js";
import { Pacer } from "./pacer.js";
import { typeInWaitingChats } from "./waiting-chats.js";

interface Needs {
  store: Store;
  log: Logger;
  stats: Stats;
  /** Asked at the last moment before each send: a process that was frozen may have lost its lease unawares. */
  maySend: () => boolean;
  isCommandName: (name: string) => boolean;
}

/**
 * Empties one account's outboxes. Its invariants:
 * - A chat has one send under way at most, and no chat waits for another. Each of its two lanes goes out in order, and
 *   the answer to a command overtakes only a turn's tool bubbles.
 * - A message leaves the outbox only once the platform has taken all its pieces, or has refused it for good, in which
 *   case the same commit lists it as undelivered. The exception is a tool bubble of a stopped turn, which is dropped.
 * - Each piece's receipt is stored before the next piece is sent, so a crash repeats one piece at most.
 * - Only the holder of the account's lease sends. A receipt is guarded by the one before it, so a process that lost the
 *   lease unawares cannot remove a message that its successor has yet to send.
 * - An event only makes it quicker: `sweep` finds whatever is stored.
 */
export class OutboxSender {
  readonly #account: Account;
  readonly #store: Store;
  readonly #log: Logger;
  readonly #stats: Stats;
  readonly #signal: AbortSignal;
  readonly #maySend: () => boolean;
  readonly #isCommandName: Needs["isCommandName"];
  readonly #pacer: Pacer;
  readonly #outage: OutageLog;
  readonly #drafts: Drafts;
  readonly #live: LiveSignals;
  readonly #finishing = new AbortController();
  readonly #chats = new KeyedRunner((conversationId) => this.#flush(conversationId));

  /** Sends until the signal aborts. What is left stays in the outbox. */
  static async open(account: Account, needs: Needs, signal: AbortSignal): Promise<OutboxSender> {
    const sender = new OutboxSender(account, needs, signal);
    await sender.#drafts.deleteLeftovers();
    if (account.channel.showTyping) void sender.#typeInWaitingChats();
    return sender;
  }

  private constructor(account: Account, { store, log, stats, maySend, isCommandName }: Needs, signal: AbortSignal) {
    this.#account = account;
    this.#store = store;
    this.#log = log;
    this.#stats = stats;
    this.#signal = signal;
    this.#maySend = maySend;
    this.#isCommandName = isCommandName;
    setMaxListeners(Number.POSITIVE_INFINITY, this.#finishing.signal);
    signal.addEventListener("abort", () => this.#finishing.abort());
    this.#pacer = new Pacer(account.paced ? account.channel.rates : undefined, account.channel);
    this.#outage = new OutageLog(log, "sending");
    this.#drafts = new Drafts(account, { store, log, finishing: this.#finishing.signal }, signal);
    const mayShow = ({ id }: Conversation) => !this.#chats.isRunning(id) && maySend();
    this.#live = new LiveSignals({ channel: account.channel, drafts: this.#drafts, pacer: this.#pacer, log, mayShow });
    this.#finishing.signal.addEventListener("abort", () => this.#live.cancelAll());
  }

  handle(event: Extract<BotEvent, { to: unknown }>): void {
    const { id } = event.to.conversation;
    if (event.type === "outbox") this.#chats.wake(id);
    else if (event.type === "preview_ended") this.#endPreview(event.to.conversation);
    else if (!this.#finishing.signal.aborted) this.#live.show(event);
  }

  /** Finds what was left by a crash, or stored by a process whose word did not reach us. */
  async sweep(): Promise<void> {
    for (const id of await waitingConversations(this.#store, this.#account.key)) {
      if (!this.#chats.isRunning(id)) this.#chats.wake(id);
    }
  }

  /** Starts no more sends, and resolves once those under way have their receipts, so that none is repeated. */
  finish(): Promise<void> {
    this.#finishing.abort();
    return this.idle();
  }

  async idle(): Promise<void> {
    await this.#chats.idle();
    await this.#drafts.idle();
  }

  #typeInWaitingChats(): Promise<void> {
    const { signal } = this.#finishing;
    const onFault = (error: unknown) => signal.aborted || logFault(this.#log, error, "looking for waiting chats");
    return typeInWaitingChats({ store: this.#store, account: this.#account.key, live: this.#live, onFault }, signal);
  }

  /** What is in the outbox gets the first chance to take the draft over. */
  #endPreview(conversation: Conversation): void {
    this.#live.cancelPreview(conversation);
    void this.#chats.idleFor(conversation.id).then(() => this.#drafts.discard(conversation));
  }

  async #flush(conversationId: string): Promise<void> {
    try {
      while (!this.#finishing.signal.aborted) {
        const head = await readHead(this.#store, this.#account.key, conversationId);
        if (!head) return;
        this.#live.cancel(head.item.conversation);
        if ((await this.#deliver(head)) && head.isLast) return;
      }
    } catch (error) {
      if (!this.#finishing.signal.aborted && this.#maySend()) logFault(this.#log, error, "sending");
    }
  }

  /** Resolves with `false` if another process has taken over the message. */
  async #deliver({ item, piecesSent, isStale, markSent, remove }: OutboxHead): Promise<boolean> {
    if (isStale) return remove();
    const { format, commandPrefix } = this.#account.channel;
    const reply = withCommandPrefix(item, commandPrefix, this.#isCommandName);
    const pieces = await layOutInSlices(reply, format, this.#finishing.signal);
    try {
      for (const [index, piece] of pieces.entries()) {
        if (index < piecesSent) continue;
        const isLast = index + 1 === pieces.length;
        const changes = await this.#sendPiece(item, piece, { index, isLast });
        if (isLast) return await remove(changes);
        if (!(await markSent(index + 1, changes))) return false;
      }
    } catch (error) {
      if (!isFinal(error)) throw error;
      this.#stats.failedSends.refused += 1;
      this.#log.warn(
        { conversation: item.conversation.id },
        `${error.message} \`natter undelivered\` lists the reply.`,
      );
      return remove(
        markUndelivered({ atMs: this.#store.now(), account: this.#account.key, reason: error.message, item }),
      );
    }
    return remove();
  }

  /** Resolves with what to store along with its receipt. */
  async #sendPiece(
    item: OutboxItem,
    piece: RichText,
    { index, isLast }: { index: number; isLast: boolean },
  ): Promise<Change[]> {
    const { channel } = this.#account;
    const { conversation, kind, replyToId, causeId } = item;
    const message: OutboundMessage = {
      id: `${item.id}.${index}`,
      conversation,
      kind,
      text: channel.format.render(piece),
      plain: false,
      signal: this.#signal,
      ...(index === 0 && { replyToId, causeId }),
      ...(isLast && { buttons: item.buttons }),
    };
    const kept = await this.#takeOverDraft(message);
    if (kept) return [kept];

    try {
      await this.#persist(conversation, () => channel.send(message));
    } catch (error) {
      if (!isFinal(error) || error.code !== "markup_rejected") throw error;
      for (const [part, text] of asPlainPieces(piece, channel.format).entries()) {
        await this.#persist(conversation, () =>
          channel.send({ ...message, id: `${message.id}.${part}`, text, plain: true }),
        );
      }
    }
    return [];
  }

  /** An answer replaces its draft. Any other message deletes it, so a draft is always the last thing that we sent. */
  async #takeOverDraft(message: OutboundMessage): Promise<Change | undefined> {
    const { conversation, kind, replyToId } = message;
    const draftId = kind === "answer" && !replyToId ? this.#drafts.replaceable(conversation) : undefined;
    try {
      if (draftId) {
        await this.#persist(conversation, () => this.#account.channel.drafts?.edit(draftId, message));
        return this.#drafts.keep({ conversation, messageId: draftId });
      }
    } catch (error) {
      if (!isFinal(error) || this.#signal.aborted) throw error;
    }
    this.#drafts.discard(conversation);
    return undefined;
  }

  /** Tries for as long as it takes. If a failure hid a send that did arrive, the message shows twice. */
  async #persist(conversation: Conversation, call: () => unknown): Promise<void> {
    let hasFailed = false;
    const attempt = async () => {
      await this.#wait(this.#pacer.bookInChat(conversation, performance.now()));
      await this.#wait(this.#pacer.bookOverall(performance.now()));
      await untilAborted(this.#signal, call());
    };
    const onRetry = (error: unknown) => {
      hasFailed = true;
      this.#stats.failedSends.retried += 1;
      const askedMs = askedPauseMs(error);
      if (askedMs === undefined) this.#outage.failed(error);
      else this.#pacer.holdTyping(askedMs, performance.now());
    };

    await retry(attempt, {
      backoff: SEND_BACKOFF,
      signal: this.#finishing.signal,
      shouldRetry: this.#maySend,
      onRetry,
    });
    if (hasFailed) this.#outage.recovered();
  }

  async #wait(delayMs: number): Promise<void> {
    if (delayMs > 0) await pause(delayMs, this.#finishing.signal);
    this.#finishing.signal.throwIfAborted();
    if (!this.#maySend()) throw new Error("This process may no longer send.");
  }
}
