import { messageOf } from "../errors.js";
import { type Logger, logFault } from "./logger.js";

/** Logs a repeating fault only the first time, and then logs the recovery. */
export class OutageLog {
  readonly #log: Logger;
  readonly #doing: string;
  #current: string | undefined;

  constructor(log: Logger, doing: string) {
    this.#log = log;
    this.#doing = doing;
  }

  failed(error: unknown): void {
    if (messageOf(error) !== this.#current) logFault(this.#log, error, this.#doing);
    this.#current = messageOf(error);
  }

  recovered(): void {
    if (this.#current !== undefined) this.#log.info(`Back to ${this.#doing}.`);
    this.#current = undefined;
  }
}
