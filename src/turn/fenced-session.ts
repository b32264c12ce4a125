import { randomUUID } from "node:crypto";
import type { Change } from "../backend/backend.js";
import { addToOutbox, type Reply } from "../outbox/outbox.js";
import type { Parts } from "../parts.js";
import { localDate } from "../runtime/time.js";
import { seesWholeHistory } from "../schedule/history-view.js";
import { cancelledBy, type InboxEntry, removeFromInbox } from "../sessions/inbox.js";
import { counterIs, fenceIs, type Progress, type Session, saveProgress } from "../sessions/session.js";
import { appendToTranscript, callsIn, type Entry } from "../sessions/transcript.js";
import { chargeCalls } from "../usage/ledger.js";
import type { CallRecord } from "../usage/usage.js";
import { readHistory } from "./history-reader.js";

type Needs = Pick<Parts, "store" | "broadcast" | "timeZone">;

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
 * Each commit stores transcript, spend, checkpoint and replies together, or throws `Superseded` and stores nothing.
 */
export class FencedSession {
  readonly key: string;
  readonly head: InboxEntry;
  readonly #parts: Needs;
  #fence: string | null;
  #progress: Progress;
  #history: Entry[];
  #unsavedCalls: Entry[] = [];

  static async open(parts: Needs, session: Session, head: InboxEntry): Promise<FencedSession> {
    const history = await readHistory(parts.store, session.key, session.progress);
    return new FencedSession(parts, session, head, history);
  }

  private constructor(parts: Needs, session: Session, head: InboxEntry, history: Entry[]) {
    this.key = session.key;
    this.head = head;
    this.#parts = parts;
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
  noteCall({ model, usage }: CallRecord): void {
    this.#unsavedCalls.push({ type: "call", model, usage });
  }

  async commit(step: Step): Promise<void> {
    const { append = [], progress: edits, changes = [], finish = 0, evenIfCancelled } = step;
    const { store, broadcast, timeZone } = this.#parts;
    const { key, head } = this;
    // Nobody is watching a scheduled run, so its bubbles and notices along the way are not sent.
    const send = (head.scheduled && finish === 0 ? undefined : step.send) ?? [];
    const cause = head.scheduled?.cause ?? "chat";
    const nowMs = Date.now();
    const fence = randomUUID();
    const entries = [...this.#unsavedCalls, ...append];
    const progress = { ...this.#progress, ...edits, ...(finish > 0 && { turn: undefined }) };
    if (append.some(({ type }) => type === "assistant") && seesWholeHistory(this)) progress.lastCallAtMs = nowMs;
    const notCancelled = evenIfCancelled ? [] : cancelledBy(head).map((name) => counterIs(key, name, head[name]));

    const stored = await store.commit({
      guards: [fenceIs(key, this.#fence), ...notCancelled],
      changes: [
        saveProgress(key, fence, progress),
        appendToTranscript(key, entries, nowMs),
        ...chargeCalls(callsIn(entries), {
          session: key,
          person: head.person,
          cause,
          date: localDate(nowMs, timeZone),
        }),
        ...addToOutbox(head.replyTo, send),
        ...changes,
        ...(finish > 0 ? removeFromInbox(key, head.replyTo.account, finish) : []),
      ],
    });
    if (!stored) {
      // The calls were paid for, even though what they said will not be used.
      for (const call of callsIn(append)) this.noteCall(call);
      throw new Superseded();
    }

    this.#history = [...this.#history, ...entries].slice(progress.historyStart - this.#progress.historyStart);
    this.#fence = fence;
    this.#progress = progress;
    this.#unsavedCalls = [];
    if (send.length > 0) broadcast.publish({ type: "outbox", to: head.replyTo });
  }
}
