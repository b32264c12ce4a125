import { withLinkedSignal } from "../../../base/abort.js";
import { logFault } from "../../../base/logging/logger.js";
import { HistoryCache } from "../../../state/sessions/history-cache.js";
import { asHead, cancellationOf, type InboxEntry, isDropped } from "../../../state/sessions/inbox.js";
import { readRevisedInbox } from "../../../state/sessions/revised.js";
import { type Cancellations, loadSession, type Session } from "../../../state/sessions/session.js";
import { withRemainingRights } from "../../access/recheck.js";
import { type Parts, partsOf, type Services } from "../../services.js";
import { FencedSession, Superseded } from "../fenced-session.js";
import { runTurn } from "../loop.js";
import { hideMessages, undoExchange } from "./corrections.js";
import { CrashTrail } from "./crash-trail.js";
import { letOthersPass, untilTopicHasRoom } from "./fairness.js";
import { filePosts } from "./file-posts.js";
import { Gate } from "./gate.js";
import { discard, drop, forgetAttempt, reset, setAside } from "./housekeeping.js";
import { LateParts, startOver } from "./late-parts.js";
import { type Attempt, decideNextWork, type NextWork } from "./next-work.js";
import { makeWay } from "./shelve.js";
import { Slots } from "./slots.js";

// Then the session goes to the back of the queue, so that one backlog cannot hold a slot.
const TURNS_PER_DRAIN = 4;

/**
 * Works through sessions' inboxes, one entry at a time, and each sender's in order.
 *
 * - An entry stays at the head of its inbox until the commit that stores its ending. So a crash leaves either the
 *   entry, with the checkpoint to resume from, or its whole result, and never both or neither.
 * - A session is pending for as long as its inbox holds anything. A wake only names a session, and all else is read
 *   from the store, so a repeated wake does no harm, and the sweep of pending sessions makes up for a lost one.
 * - Two workers may take up one session, but every commit replaces its fence, so only one of them gets any further.
 * - Each commit is also guarded by the counters that cancel the entry. The `cancel` event only ends a turn sooner.
 * - Only a running turn holds a slot. A session that is parked, or that finds no slot, holds nothing, and is woken later.
 */
export class Drainer {
  readonly #services: Services;
  readonly #unsubscribe: () => void;
  readonly #slots: Slots;
  readonly #gate = new Gate();
  readonly #histories = new HistoryCache();
  readonly #trail: CrashTrail;
  readonly #stopping = new AbortController();
  readonly #running = new Set<{ session: FencedSession; controller: AbortController }>();
  readonly #lateParts = new Map<string, LateParts>();
  #isFinishing = false;

  constructor(services: Services, maxConcurrent: number) {
    this.#services = services;
    this.#trail = new CrashTrail(services.stateDir);
    this.#slots = new Slots(maxConcurrent);
    this.#unsubscribe = services.broadcast.subscribe((event) => {
      if (event.type === "cancel") this.#cancel(event.session, event.cancellations);
      if (event.type === "fence_taken") {
        this.#endTurnOf(event.session);
        this.#histories.forget(event.session);
      }
      if (event.type === "continued") this.#lateParts.get(event.session)?.notify();
      if (event.type === "dropped") this.#endTurnOf(event.session, event.person);
    });
  }

  /** Never rejects. Whatever it leaves in the inbox, a later wake or sweep finds. */
  async drain(key: string): Promise<void> {
    try {
      for (let turns = 0; turns < TURNS_PER_DRAIN && !this.#isFinishing; turns += 1) {
        if ((await this.#takeNext(key)) === "done") return;
      }
      await this.#services.queue.wake(key);
    } catch (error) {
      if (error instanceof Superseded) return;
      if (!this.#stopping.signal.aborted) logFault(this.#services.log, error, "working on a session");
    } finally {
      this.#lateParts.delete(key);
    }
  }

  /** For shutting down: lets the running turns end, and starts no more. */
  finishUp(): void {
    this.#isFinishing = true;
  }

  /** For shutting down: breaks off the running turns, to be resumed from their checkpoints. */
  suspend(): void {
    this.#unsubscribe();
    this.#stopping.abort();
  }

  #cancel(key: string, now: Cancellations): void {
    for (const { session, controller } of this.#running) {
      const isCancelled = session.key === key && cancellationOf(session.head, now, session.progress.turn);
      if (isCancelled) controller.abort(new Superseded());
    }
  }

  /** Without `person`, whoever's turn it is. */
  #endTurnOf(key: string, person?: string): void {
    for (const { session, controller } of this.#running) {
      if (session.key === key && (person === undefined || session.head.person === person))
        controller.abort(new Superseded());
    }
  }

  async #takeNext(key: string, { hasWaited = false } = {}): Promise<"done" | "more"> {
    const { store, queue } = this.#services;
    this.#lateParts.set(key, new LateParts(store));
    const { session: state, entries } = await readRevisedInbox(store, key, 2);
    const [head, following] = entries;
    if (!head) return "done";

    const way = await makeWay(this.#services, state);
    // A parked session stays pending, so the sweep notices when its approval expires.
    if (way !== "ready") return way === "changed" ? "more" : "done";

    const current = asHead(head, state);
    const trail = state.progress.turn?.suspicion?.trail;
    const next = decideNextWork(state, current, store.now(), trail ? this.#trail.lastSeen(trail, key) : "idle");
    if (next.kind === "wait") return "done";

    if (next.kind === "run" && !state.progress.turn && head.replyTo.conversation.kind !== "direct") {
      const waited =
        !hasWaited && (await untilTopicHasRoom(store, this.#services.snapshot(), head, this.#stopping.signal));
      if (waited && this.#isFinishing) return "done";
      if (waited || (following && (await letOthersPass(store, state)))) return this.#takeNext(key, { hasWaited: true });
    }

    const needsSlot = next.kind === "run";
    if (needsSlot && !this.#slots.take(head.person, key)) return "done";
    try {
      await this.#carryOut(next, state, current, following);
    } catch (error) {
      if (!(error instanceof Superseded)) throw error;
      return "done";
    } finally {
      for (const deferred of needsSlot ? this.#slots.release(head.person) : []) await queue.wake(deferred);
    }
    return following || this.#stopping.signal.aborted ? "more" : "done";
  }

  async #carryOut(
    next: Exclude<NextWork, { kind: "wait" }>,
    state: Session,
    head: InboxEntry,
    following?: InboxEntry,
  ): Promise<void> {
    if (next.kind === "file_posts") return filePosts(this.#services, state);
    const parts = partsOf(this.#services);
    const admitted = next.kind === "run" ? await withRemainingRights(parts, head) : head;
    const session = await FencedSession.open(parts, state, admitted ?? head, this.#histories);
    if (!admitted) {
      parts.log.info({ session: state.key }, "Dropped a waiting message, as its sender has lost access.");
      return drop(parts, session);
    }
    if (next.kind === "reset") await reset(parts, session);
    else if (next.kind === "hide") await hideMessages(parts, session, next.messageIds);
    else if (next.kind === "undo") await undoExchange(parts, session);
    else if (next.kind === "discard") await discard(parts, session, next.cause);
    else if (next.kind === "drop") await drop(parts, session);
    else if (next.kind === "set_aside") await setAside(parts, session);
    else await this.#run(parts, session, next.attempt, following);
  }

  #run(parts: Parts, session: FencedSession, attempt: Attempt, following?: InboxEntry): Promise<void> {
    return withLinkedSignal([this.#stopping.signal], async (signal, controller) => {
      const running = { session, controller };
      this.#running.add(running);
      const onGathered = (count: number) => this.#lateParts.get(session.key)?.watch(session, controller, count);
      try {
        await runTurn(parts, session, { attempt, following, onGathered, gate: this.#gate, trail: this.#trail, signal });
      } catch (error) {
        if (session.isAbandoned) await startOver(session);
        else if (error instanceof Superseded) await this.#afterCancellation(parts, session);
        else if (this.#stopping.signal.aborted) await forgetAttempt(session);
        else throw error;
      } finally {
        this.#running.delete(running);
      }
    });
  }

  /** If it was not cancelled, another worker has the session, and this one must let go. */
  async #afterCancellation(parts: Parts, session: FencedSession): Promise<void> {
    const now = await loadSession(parts.store, session.key);
    if (isDropped(session.head, now)) return drop(parts, session);
    const cause = cancellationOf(asHead(session.head, now), now, session.progress.turn);
    if (!cause) throw new Superseded();
    await discard(parts, session, cause);
  }
}
