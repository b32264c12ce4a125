import { randomUUID } from "node:crypto";
import { oneAtATime } from "../../base/runners.js";
import type { CallRecord } from "../../core/provider/usage.js";
import { chargeMeters, sumOf } from "../../state/budgets/meters.js";
import { indexAuthors } from "../../state/chatter/authors.js";
import { addToOutbox, type Reply } from "../../state/outbox/outbox.js";
import { settleQuestions } from "../../state/sessions/approval.js";
import { HistoryCache } from "../../state/sessions/history-cache.js";
import { cancelledBy, type InboxEntry, removeFromInbox } from "../../state/sessions/inbox.js";
import { addMessages } from "../../state/sessions/results.js";
import {
  counterIs,
  fenceIs,
  noMoreDropped,
  type Progress,
  type Session,
  saveProgress,
} from "../../state/sessions/session.js";
import { appendToTranscript, callsIn, type Entry, readTranscript } from "../../state/sessions/transcript.js";
import { bookCalls, bookingFor, type Cause, today } from "../../state/usage/ledger.js";
import { type Change, elapsedSince, type Guard } from "../../storage/backend.js";
import { capsOn, payersOf } from "../budgets/caps.js";
import { chargeFor } from "../budgets/estimate.js";
import type { Parts } from "../services.js";
import { seesWholeHistory } from "./history-view.js";

type Needs = Pick<Parts, "config" | "models" | "store" | "broadcast" | "timeZone" | "stats">;

/** The work in hand was cancelled, or another worker has taken the session over. */
export class Superseded extends Error {}

export interface Step {
  append?: Entry[];
  progress?: Partial<Progress>;
  send?: Reply[];
  /** Whatever else must be stored with the step, or not at all. */
  changes?: Change[];
  /** Ends the turn, and takes this many entries off the inbox. */
  finish?: number;
  /** Lets the step through even though its inbox entry has been cancelled. */
  evenIfCancelled?: boolean;
}

/**
 * A session in the hands of one worker, for the entry at the head of its inbox.
 * Each commit stores transcript, spend, checkpoint and replies together, or throws `Superseded` and stores
 * only the spend.
 */
export class FencedSession {
  readonly key: string;
  readonly head: InboxEntry;
  /** What the model has streamed of a reply that is not yet stored. `/stop` keeps it. */
  writing: { model: string; text: string } | undefined;
  readonly #parts: Needs;
  readonly #cache: HistoryCache;
  readonly #inOrder = oneAtATime();
  readonly #notBanned: Guard;
  #fence: string | null;
  #standing: "fresh" | "has_acted" | "abandoned" = "fresh";
  #progress: Progress;
  #history: Entry[];
  #unsavedCalls: Entry[] = [];
  #unbookedCalls: (CallRecord & { cause?: Cause })[] = [];

  static async open(
    parts: Needs,
    session: Session,
    head: InboxEntry,
    cache = new HistoryCache(),
  ): Promise<FencedSession> {
    return new FencedSession(parts, session, head, await cache.read(parts.store, session), cache);
  }

  private constructor(parts: Needs, session: Session, head: InboxEntry, history: Entry[], cache: HistoryCache) {
    this.key = session.key;
    this.head = head;
    this.#parts = parts;
    this.#cache = cache;
    this.#notBanned = noMoreDropped(session, head.person);
    this.#fence = session.fence;
    this.#progress = session.progress;
    this.#history = history;
  }

  get progress(): Readonly<Progress> {
    return this.#progress;
  }

  /** The transcript from `progress.historyStart` on. */
  get history(): readonly Entry[] {
    return this.#history;
  }

  /** The transcript position that the next entry will take. */
  get end(): number {
    return this.#progress.historyStart + this.#history.length + this.#unsavedCalls.length;
  }

  /** What the running turn has added so far. */
  get turnEntries(): Entry[] {
    const { turn, historyStart } = this.#progress;
    const saved = turn ? this.#history.slice(Math.max(0, turn.start - historyStart)) : [];
    return [...saved, ...this.#unsavedCalls];
  }

  /** Records a call that left nothing for the history. It is stored with the next commit, whatever that is. */
  noteCall({ model, usage }: CallRecord, cause?: Cause): void {
    this.#unsavedCalls.push({ type: "call", model, usage });
    this.#unbookedCalls.push({ model, usage, cause });
  }

  /** Steps are stored in the order given, each under the fence that the one before left. */
  async commit(step: Step): Promise<void> {
    if (acts(step)) {
      if (this.isAbandoned) {
        for (const call of callsIn(step.append ?? [])) this.noteCall(call);
        throw new Superseded();
      }
      this.#standing = "has_acted";
    }
    return this.#inOrder(() => this.#store(step));
  }

  /** Gives the turn up, so that it can start over, unless it has acted. From then on, no step that acts is stored. */
  abandon(): boolean {
    if (this.#standing === "fresh") this.#standing = "abandoned";
    return this.isAbandoned;
  }

  get isAbandoned(): boolean {
    return this.#standing === "abandoned";
  }

  async #store(step: Step): Promise<void> {
    const { append = [], progress: edits, changes = [], finish = 0, evenIfCancelled } = step;
    const { store, broadcast } = this.#parts;
    const { key, head } = this;
    const { policy } = head;
    const send = (finish > 0 || policy.progress !== "none" ? step.send : undefined) ?? [];
    const toChat = policy.sendsToChat ? send.map((reply) => this.#tiedToEntry(asAnswerTo(head, reply), append)) : [];
    const callerId = send.length > 0 && policy.result?.to === "caller" ? policy.result.id : undefined;
    const toCaller = callerId ? [await addMessages(store, key, callerId, send)] : [];

    const fence = randomUUID();
    const entries = [...this.#unsavedCalls, ...append];
    const progress = { ...this.#progress, ...edits, ...(finish > 0 && { turn: undefined }) };
    // A shelved turn's question leaves the shelf when the turn is opened again, or ends without that.
    const resumed = "resumes" in head ? head.resumes?.checkpoint.approval.id : undefined;
    if (resumed && !edits?.shelved && (finish > 0 || progress.turn?.approval)) {
      progress.shelved = progress.shelved?.filter(({ id }) => id !== resumed);
    }
    if (append.some(({ type }) => type === "assistant") && seesWholeHistory(this)) progress.lastCallAtMs = store.now();
    const counters = evenIfCancelled ? [] : cancelledBy(head, this.#progress.turn);
    const notCancelled = counters.map((name) => counterIs(key, name, head[name]));

    const settled = settleQuestions(
      { session: key, replyTo: head.replyTo, atMs: store.now() },
      this.#progress,
      progress,
    );
    const spent = this.#book([...this.#unbookedCalls.splice(0), ...callsIn(append)]);

    const stored = await store.commit({
      guards: [fenceIs(key, this.#fence), ...notCancelled, ...(counters.length > 0 ? [this.#notBanned] : [])],
      changes: [
        saveProgress(key, fence, progress),
        appendToTranscript(key, entries, store.now()),
        ...indexAuthors(key, append, store.now()),
        ...spent,
        ...addToOutbox(head.replyTo, toChat, store.now(), head.person),
        ...settled.changes,
        ...toCaller,
        ...changes,
        ...(finish > 0 ? removeFromInbox(key, head.replyTo.account, finish) : []),
      ],
    });
    if (!stored) {
      // The calls were paid for, even though what they said will not be used and this worker may commit no more.
      if (spent.length > 0) await store.commit({ changes: spent });
      for (const { model, usage } of callsIn(append)) this.#unsavedCalls.push({ type: "call", model, usage });
      throw new Superseded();
    }

    const moved = progress.historyStart - this.#progress.historyStart;
    // The start moves back when a summary is hidden.
    const regained = moved < 0 ? await readTranscript(store, key, progress.historyStart, -moved) : [];
    this.#history = [...regained, ...this.#history, ...entries].slice(Math.max(0, moved));
    this.#cache.noteAppend(key, { from: this.#fence, to: fence });
    this.#fence = fence;
    this.#progress = progress;
    if (append.some(({ type }) => type === "assistant")) this.writing = undefined;
    // A call may have been noted while the commit was under way.
    this.#unsavedCalls.splice(0, entries.length - append.length);
    const chats = new Set([...(toChat.length > 0 ? [head.replyTo] : []), ...settled.chats]);
    for (const to of chats) broadcast.publish({ type: "outbox", to });
    if (finish > 0 && policy.isWatched) broadcast.publish({ type: "session", session: key });
    this.#parts.stats.countStep(
      callsIn(entries),
      finish > 0 && head.kind === "message" ? elapsedSince(store, head.acceptedAtMs) : undefined,
    );
  }

  /** An answer belongs to the model's latest reply. */
  #tiedToEntry(reply: Reply, append: readonly Entry[]): Reply {
    if (reply.kind !== "answer") return reply;
    const entries = [...this.#history, ...this.#unsavedCalls, ...append];
    const index = entries.findLastIndex(({ type }) => type === "assistant");
    const position = this.#progress.historyStart + index;
    return index < 0 ? reply : { ...reply, entry: { session: this.key, position } };
  }

  #book(calls: readonly CallRecord[]): Change[] {
    if (calls.length === 0) return [];
    const { config, models } = this.#parts;
    const booking = bookingFor(this.key, this.head, today(this.#parts));
    const booked = bookCalls(calls, booking);
    // Under a budget, each call was charged to the meters when its reservation was settled.
    if (capsOn(config, this.head).length > 0) return booked;

    const charges = calls.flatMap(({ model: ref, usage }) => {
      if (usage?.cost) return { tokens: usage.total, usd: usage.cost.nanoUsd, estimates: 0 };
      const model = models.find(ref);
      return model && usage ? chargeFor(model, usage) : [];
    });
    return [...booked, ...chargeMeters(payersOf(config, this.head), booking.date, sumOf(charges))];
  }
}

/** Whether a step sends something, ends the turn, or comes before the running of a tool or a program. */
function acts({ send = [], finish = 0, append = [], progress }: Step): boolean {
  const keepsReply = append.some(({ type }) => type === "assistant");
  return send.length > 0 || finish > 0 || keepsReply || progress?.turn?.runningProgram === true;
}

function asAnswerTo({ policy, replyTo, messageId }: InboxEntry, reply: Reply): Reply {
  const mayReply = policy.repliesToQuestion && replyTo.conversation.kind !== "direct";
  return mayReply && reply.kind === "answer" ? { ...reply, questionId: messageId } : reply;
}
