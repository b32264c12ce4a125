import { NatterError } from "../base/errors.js";

let holder: Clock | undefined;

/** Moves `Date` for the whole process, until it is released. Time runs on from there, and timers stay real. */
export class Clock {
  #real = Date;
  #offsetMs = 0;

  set(atMs: number): void {
    if (holder !== this) this.#take();
    this.#offsetMs = atMs - this.#real.now();
  }

  release(): void {
    if (holder !== this) return;
    globalThis.Date = this.#real;
    holder = undefined;
  }

  #take(): void {
    if (holder) {
      throw new NatterError("Another test bot has moved the clock, and a process has only one. Stop that bot first.", {
        code: "clock_taken",
      });
    }
    holder = this;
    this.#real = Date;

    const now = () => this.#real.now() + this.#offsetMs;
    globalThis.Date = new Proxy(Date, {
      get: (real, key) => (key === "now" ? now : Reflect.get(real, key)),
      construct: (real, given, target) => Reflect.construct(real, given.length > 0 ? given : [now()], target),
    });
  }
}
