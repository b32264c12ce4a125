import { SECOND_MS } from "../base/time.js";
import { addSpend, type CallRecord, type Spend, spendOf } from "../core/provider/usage.js";

const MAX_UNREAD_TURNS = 1000;

export interface ChannelState {
  /** `standby` means that another process holds the channel. */
  state: "stopped" | "connecting" | "connected" | "retrying" | "standby" | "failed";
  sinceMs?: number;
  reason?: string;
}

/** What this process has done since it started, in plain numbers that cost next to nothing until someone asks. */
export class Stats {
  /** By `performance.now()`. */
  readonly startedAtMs = performance.now();
  readonly channels = new Map<string, ChannelState>();
  readonly spendByModel = new Map<string, Spend>();
  readonly failedSends = { retried: 0, refused: 0 };
  readonly #unread: number[] = [];
  #onTurn = (seconds: number): void => {
    if (this.#unread.length < MAX_UNREAD_TURNS) this.#unread.push(seconds);
  };

  /** `tookMs` is given by the step that ends a turn: the time since its message was accepted. */
  countStep(calls: readonly CallRecord[], tookMs: number | undefined): void {
    for (const call of calls) {
      this.spendByModel.set(call.model, addSpend(spendOf([call]), this.spendByModel.get(call.model)));
    }
    if (tookMs !== undefined) this.#onTurn(tookMs / SECOND_MS);
  }

  /** Hands over the times of the first turns, and then each as it ends. */
  watchTurns(onTurn: (seconds: number) => void): void {
    this.#onTurn = onTurn;
    for (const seconds of this.#unread.splice(0)) onTurn(seconds);
  }
}
