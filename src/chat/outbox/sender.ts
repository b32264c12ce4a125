import { setMaxListeners } from "node:events";
import { untilAborted } from "../../base/abort.js";
import { type Logger, logFault } from "../../base/logging/logger.js";
import { OutageLog } from "../../base/logging/outage.js";
import { askedPauseMs, isFinal, retry } from "../../base/retry.js";
import { KeyedRunner } from "../../base/runners.js";
import type { Catalog } from "../../base/texts/catalog.js";
import { pause } from "../../base/time.js";
import type { Account } from "../../core/channel/account.js";
import type { Conversation, OutboundMessage } from "../../core/channel/messages.js";
import type { BotEvent } from "../../state/events.js";
import { noteSentAnswer } from "../../state/feedback/answers.js";
import { removeCopies } from "../../state/files/copies.js";
import { noteButtons, readButtons } from "../../state/outbox/buttons.js";
import {
  isUpNext,
  type OutboxHead,
  type OutboxItem,
  readHead,
  waitingConversations,
} from "../../state/outbox/outbox.js";
import type { StoredFile } from "../../state/outbox/stored-file.js";
import { markUndelivered } from "../../state/outbox/undelivered.js";
import type { Change, Store } from "../../storage/backend.js";
import type { Stats } from "../stats.js";
import { Drafts, SEND_BACKOFF } from "./drafts.js";
import { explainUnsent, openFiles, refusalOf } from "./files.js";
import type { LastSaid } from "./last-said.js";
import { asPlainPieces, layOut, layOutInSlices, withCommandPrefix } from "./layout.js";
import { LiveSignals } from "./live.js";
import { Pacer } from "./pacer.js";
import { type Piece, withFiles } from "./pieces.js";
import { suitsPublic } from "./public.js";
import { typeInWaitingChats } from "./waiting-chats.js";

interface Needs {
  store: Store;
  stateDir: string;
  catalog: Catalog;
  log: Logger;
  stats: Stats;
  lastSaid?: LastSaid;
  /** Asked at the last moment before each send: a process that was frozen may have lost its lease unawares. */
  maySend: () => boolean;
  isCommandName: (name: string) => boolean;
}

interface Position {
  index: number;
  isLast: boolean;
}

interface Receipt {
  /** What to store along with it. */
  changes: Change[];
  /** The files that the platform now has. */
  sent: readonly StoredFile[];
}

/**
 * Empties one account's outboxes. Its invariants:
 * - A chat has one send under way at most, and no chat waits for another. Each of its two lanes goes out in order, and
 *   the answer to a command overtakes only a turn's tool bubbles.
 * - A message leaves the outbox only once the platform has taken all its pieces, or has refused it for good, in which
 *   case the same commit lists it as undelivered. The exception is a tool bubble of a stopped turn, which is dropped.
 * - A piece whose files are refused is listed alone, and the rest goes on. A file's copy is removed after its receipt.
 * - Each piece's receipt is stored before the next piece is sent, so a crash repeats one piece at most.
 * - Only the holder of the account's lease sends. A receipt is guarded by the one before it, so a process that lost the
 *   lease unawares cannot remove a message that its successor has yet to send.
 * - An event only makes it quicker: `sweep` finds whatever is stored.
 */
export class OutboxSender {
  readonly #account: Account;
  readonly #store: Store;
  readonly #stateDir: string;
  readonly #catalog: Catalog;
  readonly #log: Logger;
  readonly #stats: Stats;
  readonly #lastSaid: Needs["lastSaid"];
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

  private constructor(account: Account, needs: Needs, signal: AbortSignal) {
    const { store, log, stats, maySend, isCommandName } = needs;
    this.#account = account;
    this.#store = store;
    this.#stateDir = needs.stateDir;
    this.#catalog = needs.catalog;
    this.#log = log;
    this.#stats = stats;
    this.#lastSaid = needs.lastSaid;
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
    else if (event.type === "preview_ended") this.#endPreview(event.to.conversation, event.isLast);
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
  #endPreview(conversation: Conversation, isLast = false): void {
    this.#live.cancelPreview(conversation);
    void this.#chats.idleFor(conversation.id).then(() => {
      this.#drafts.discard(conversation);
      if (isLast) this.#live.clearPreview(conversation);
    });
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
    if (isStale || (this.#account.channel.isPublic && !suitsPublic(item))) return remove();
    if (item.removesButtons) return remove([await this.#removeButtons(item, item.removesButtons)]);
    const { format, commandPrefix, files: limits } = this.#account.channel;
    const reply = withCommandPrefix(item, commandPrefix, this.#isCommandName);
    const { textsSent = 0 } = item;
    const texts = (await layOutInSlices(reply, format, this.#finishing.signal)).slice(textsSent);
    const pieces = withFiles(texts, item.files ?? [], limits);

    for (const [index, piece] of pieces.entries()) {
      if (index < piecesSent) continue;
      const position = { index, isLast: index + 1 === pieces.length };
      let receipt: Receipt;
      try {
        receipt = await (piece.files.length > 0
          ? this.#sendFiles(item, piece, position)
          : this.#sendPiece(item, piece, position));
      } catch (error) {
        if (!isFinal(error)) throw error;
        const files = item.files && pieces.slice(index).flatMap(({ files }) => files);
        const rest = { ...item, files, textsSent: textsSent + Math.min(index, texts.length) };
        return remove(this.#setAside(rest, error.message));
      }
      const isOurs = await (position.isLast ? remove(receipt.changes) : markSent(index + 1, receipt.changes));
      if (isOurs && receipt.sent.length > 0)
        await removeCopies({ stateDir: this.#stateDir, store: this.#store }, receipt.sent);
      if (position.isLast || !isOurs) return isOurs;
    }
    return remove();
  }

  #setAside(item: OutboxItem, reason: string): Change[] {
    this.#stats.failedSends.refused += 1;
    this.#log.warn({ conversation: item.conversation.id }, `${reason} \`natter undelivered\` lists the reply.`);
    return markUndelivered({ atMs: this.#store.now(), account: this.#account.key, reason, item });
  }

  /** Where the files cannot go, the chat gets their caption and a sentence. */
  async #sendFiles(item: OutboxItem, piece: Piece, position: Position): Promise<Receipt> {
    const { format, files: limits } = this.#account.channel;
    const { files } = piece;
    // They fitted when they were stored, but the channel may have changed since.
    let [unsent] = files.flatMap((file) => refusalOf(limits, file) ?? []);
    let reason = "The channel does not take the file.";
    try {
      if (!unsent) return await this.#sendPiece(item, piece, position);
    } catch (error) {
      if (!isFinal(error)) throw error;
      unsent = { name: files.map(({ name }) => name).join(", "), problem: "refused" };
      reason = error.message;
    }

    const { id, atMs, conversation, locale = "en" } = item;
    const sentence = layOut({ text: explainUnsent(unsent, this.#catalog.texts(locale)) }, format);
    for (const [part, text] of [piece.text, ...sentence].entries()) {
      const instead: OutboxItem = { ...item, id: `${id}.instead.${part}`, kind: "notice" };
      if (text.text !== "") await this.#sendPiece(instead, { text, files: [] }, position);
    }
    const refused: OutboxItem = { id: `${id}.${position.index}`, atMs, conversation, kind: "file", files, locale };
    const tracking = item.tracking && { ...item.tracking, part: refused.id };
    return { changes: this.#setAside({ ...refused, tracking }, reason), sent: [] };
  }

  async #sendPiece(item: OutboxItem, { text, files }: Piece, { index, isLast }: Position): Promise<Receipt> {
    const { channel } = this.#account;
    const { conversation, kind, causeId } = item;
    const questionId = index === 0 ? this.#lastSaid?.sending(item) : undefined;
    const replyToId = item.replyToId ?? (channel.canReply?.(conversation) === false ? undefined : questionId);
    const message: OutboundMessage = {
      id: `${item.id}.${index}`,
      conversation,
      kind: files.length > 0 ? "file" : kind,
      text: text.text === "" ? "" : channel.format.render(text),
      plain: false,
      content: text,
      ...(item.mentions && { mentions: item.mentions.map(({ id }) => id) }),
      signal: this.#signal,
      ...(index === 0 && { replyToId, causeId }),
      ...(isLast && { buttons: item.buttons }),
    };
    const kept = await this.#takeOverDraft(message);
    if (kept) return { changes: [kept.change, ...this.#openToRatings(item, kept.messageId)], sent: [] };

    const changes: Change[] = [];
    const send = (message: OutboundMessage, files: readonly StoredFile[]) =>
      this.#persist(message, async () => {
        const opened = files.length > 0 ? { ...message, files: await openFiles(this.#stateDir, files) } : message;
        const messageId = (await channel.send(opened))?.messageId;
        if (messageId) changes.push(...this.#openToRatings(item, messageId));
        if (!isLast || !item.buttonsId || !messageId) return;
        const to = { account: this.#account.key, conversation };
        const shown = { messageId, text: message.text, plain: message.plain, askedBy: item.askedBy };
        changes.push(noteButtons(to, item.buttonsId, shown));
      });
    try {
      await send(message, files);
    } catch (error) {
      if (!isFinal(error) || error.code !== "markup_rejected" || text.text === "") throw error;
      for (const [part, plain] of asPlainPieces(text, channel.format).entries())
        await send({ ...message, id: `${message.id}.${part}`, text: plain, plain: true, content: undefined }, []);
      if (files.length > 0) await send({ ...message, id: `${message.id}.files`, text: "", content: undefined }, files);
    }
    return { changes, sent: files };
  }

  #openToRatings({ entry, conversation }: OutboxItem, messageId: string): Change[] {
    return entry ? noteSentAnswer(this.#account.key, messageId, { ...entry, conversation }, this.#store.now()) : [];
  }

  /** Buttons that cannot be removed do no harm, as a late press is only told that nothing is waiting. */
  async #removeButtons({ id, conversation, kind }: OutboxItem, buttonsId: string): Promise<Change> {
    const { key: account, channel } = this.#account;
    const shown = await readButtons(this.#store, { account, conversation }, buttonsId);
    if (shown && channel.drafts) {
      const message = { id, conversation, kind, text: shown.text, plain: shown.plain, signal: this.#signal };
      await this.#persist(message, () => channel.drafts?.edit(shown.messageId, message)).catch((error) => {
        if (!isFinal(error) || this.#signal.aborted) throw error;
      });
    }
    return noteButtons({ account, conversation }, buttonsId, undefined);
  }

  /** An answer replaces its draft. Any other message deletes it, so a draft is always the last thing that we sent. */
  async #takeOverDraft(message: OutboundMessage): Promise<{ messageId: string; change: Change } | undefined> {
    const { conversation, kind, replyToId } = message;
    const draftId = kind === "answer" && !replyToId ? this.#drafts.replaceable(conversation) : undefined;
    try {
      if (draftId) {
        await this.#persist(message, () => this.#account.channel.drafts?.edit(draftId, message));
        return { messageId: draftId, change: this.#drafts.keep({ conversation, messageId: draftId }) };
      }
    } catch (error) {
      if (!isFinal(error) || this.#signal.aborted) throw error;
    }
    this.#drafts.discard(conversation);
    return undefined;
  }

  /** Tries for as long as it takes. If a failure hid a send that did arrive, the message shows twice. */
  async #persist(
    { id, conversation }: Pick<OutboundMessage, "id" | "conversation">,
    call: () => unknown,
  ): Promise<void> {
    let hasFailed = false;
    const attempt = async () => {
      await this.#wait(this.#pacer.bookInChat(conversation, performance.now()));
      await this.#wait(this.#pacer.bookOverall(performance.now()));
      // It may have been erased during an outage. Then its receipt is refused too.
      if (hasFailed && !(await isUpNext(this.#store, this.#account.key, conversation.id, id))) return;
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
