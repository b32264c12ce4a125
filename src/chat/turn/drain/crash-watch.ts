import { setImmediate as nextTick } from "node:timers/promises";
import { untilAborted } from "../../../base/abort.js";
import { pause } from "../../../base/time.js";
import type { Suspicion } from "../../../state/sessions/session.js";
import { Superseded } from "../fenced-session.js";
import type { CrashTrail } from "./crash-trail.js";
import type { Gate } from "./gate.js";

/** A suspect waits up to this long before it works, so that kills which keep the same rhythm do not keep hitting it. */
const MAX_JITTER_MS = 500;

/** A turn tells its watch when it is only waiting, which is when nearly every kill from outside finds it. */
export interface Watch {
  begin(): Promise<void>;
  /** For a model or a download. None of it counts as the turn's work. */
  waitFor<T>(request: () => Promise<T>): Promise<T>;
  /** For work in the middle of a wait. It must not queue for what other turns hold, as they may be waiting for it. */
  workOn<T>(work: () => Promise<T>): Promise<T>;
  /** For a tool or a hook. It counts as the turn's work until it first waits for something. */
  launch<T>(tool: () => Promise<T>): Promise<T>;
  end(): void;
}

/** For a turn that no crash has interrupted. It stores nothing. */
export const UNWATCHED: Watch = {
  async begin() {},
  waitFor: (request) => request(),
  workOn: (work) => work(),
  launch: (tool) => tool(),
  end() {},
};

interface Needs {
  gate: Gate;
  trail: CrashTrail;
  sessionKey: string;
  signal: AbortSignal;
  suspicion: Suspicion | undefined;
  /** Stores it with the turn's checkpoint. */
  save(suspicion: Suspicion): Promise<void>;
}

/**
 * Finds out whether a resumed turn is what keeps ending the process. A turn alternates between waits and short stints
 * of work, numbered from 0 at each start.
 *
 * - The store says `isAtWork` before a stint begins, and no longer says so before a wait begins. A death during a
 *   wait counts only if the `CrashTrail` shows that the turn's own code was running at that instant.
 * - A turn that has died at work is a suspect. Suspects take their stints one at a time, so that a crash counts against
 *   one of them only. A wait never holds the gate, and no other turn stops at it.
 * - A suspect that gets through the stint in which it died is cleared.
 */
export class CrashWatch implements Watch {
  readonly #needs: Needs;
  #suspicion: Suspicion;
  #stint = 0;
  #hasEnded = false;
  #leaveGate = () => {};

  constructor(needs: Needs) {
    this.#needs = needs;
    this.#suspicion = { crashes: 0, stint: 0, isAtWork: false, ...needs.suspicion, trail: needs.trail.name };
  }

  async begin(): Promise<void> {
    // The dead process left `isAtWork` set. Clear it, or a kill while this turn waits at the gate would count against it.
    if (this.#suspicion.crashes > 0) await this.#save({ isAtWork: false });
    await this.#startWork();
  }

  async waitFor<T>(request: () => Promise<T>): Promise<T> {
    await this.#stopWork();
    return this.#follow(request).finally(() => this.#unlessEnding(this.#startWork()));
  }

  async workOn<T>(work: () => Promise<T>): Promise<T> {
    await this.#startWork();
    return work().finally(() => this.#unlessEnding(this.#stopWork()));
  }

  async launch<T>(tool: () => Promise<T>): Promise<T> {
    const running = this.#follow(tool);
    const ended = Promise.allSettled([running]);
    await nextTick();
    await this.#unlessEnding(this.#stopWork());
    await ended;
    await this.#unlessEnding(this.#startWork());
    return running;
  }

  end(): void {
    this.#hasEnded = true;
    this.#leaveGate();
  }

  #follow<T>(work: () => Promise<T>): Promise<T> {
    return this.#needs.trail.follow(this.#needs.sessionKey, work);
  }

  async #startWork(): Promise<void> {
    const { gate, signal } = this.#needs;
    const { crashes, stint } = this.#suspicion;
    if (crashes > 0) {
      await pause(Math.random() * MAX_JITTER_MS, signal);
      // A wait that ran out of time may report back late, when the turn is at work again or over.
      if (this.#hasEnded) return;
      this.#leaveGate();
      const { entered, leave } = gate.join();
      this.#leaveGate = leave;
      await untilAborted(signal, entered);
    }
    await this.#save({ isAtWork: true, stint: crashes > 0 ? Math.max(stint, this.#stint) : this.#stint });
  }

  async #stopWork(): Promise<void> {
    const isCleared = this.#stint >= this.#suspicion.stint;
    this.#stint += 1;
    await this.#save({ isAtWork: false, ...(isCleared && { crashes: 0 }) }).finally(this.#leaveGate);
  }

  async #save(changes: Partial<Suspicion>): Promise<void> {
    if (this.#hasEnded) return;
    this.#suspicion = { ...this.#suspicion, ...changes };
    return this.#needs.save(this.#suspicion);
  }

  /** A turn that is stopped or taken over learns that from its own next commit, which also books what it has spent. */
  async #unlessEnding(step: Promise<void>): Promise<void> {
    await step.catch((error) => {
      if (!(error instanceof Superseded || this.#needs.signal.aborted)) throw error;
    });
  }
}
