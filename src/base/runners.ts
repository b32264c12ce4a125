/**
 * Runs one task per key, never two of a key at once. Waking a key whose task is running runs it once more afterwards,
 * so a wake-up is never missed. The task must not reject.
 */
export class KeyedRunner {
  readonly #waiting = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #again = new Set<string>();
  readonly #task: (key: string) => Promise<void>;
  readonly #concurrency: number;
  #closed = false;

  constructor(task: (key: string) => Promise<void>, concurrency = Number.POSITIVE_INFINITY) {
    this.#task = task;
    this.#concurrency = concurrency;
  }

  wake(key: string): void {
    (this.#running.has(key) ? this.#again : this.#waiting).add(key);
    this.#fillSlots();
  }

  isRunning(key: string): boolean {
    return this.#running.has(key);
  }

  /** Resolves once this key's task is not running. */
  async idleFor(key: string): Promise<void> {
    while (this.#running.has(key)) await this.#running.get(key);
  }

  /** Resolves once nothing runs. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  /** Starts nothing more, and resolves once the running tasks have ended. */
  close(): Promise<void> {
    this.#closed = true;
    return this.idle();
  }

  #fillSlots(): void {
    for (const key of this.#waiting) {
      if (this.#closed || this.#running.size >= this.#concurrency) return;
      this.#waiting.delete(key);
      const run = Promise.resolve(key).then(this.#task);
      this.#running.set(
        key,
        run.finally(() => this.#release(key)),
      );
    }
  }

  #release(key: string): void {
    this.#running.delete(key);
    if (this.#again.delete(key)) this.#waiting.add(key);
    this.#fillSlots();
  }
}

export type InOrder = <T>(work: () => Promise<T>) => Promise<T>;

/** Makes a function that starts each piece of work once the one before has settled. */
export function oneAtATime(): InOrder {
  let latest: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = latest.then(work);
    latest = result.catch(() => {});
    return result;
  };
}
