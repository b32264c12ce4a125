interface Waiter {
  weight: number;
  start(): void;
}

/**
 * Bounds the total weight of the work that runs at once. Waiters start in order of arrival, except that one which
 * fits goes ahead of one which does not. No weight may be over the capacity.
 */
export class Semaphore {
  readonly #waiting = new Set<Waiter>();
  #free: number;

  constructor(capacity: number) {
    this.#free = capacity;
  }

  /** Rejects without starting the work if the signal aborts first. */
  async run<T>(weight: number, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    await this.#acquire(weight, signal);
    try {
      return await work();
    } finally {
      this.#free += weight;
      this.#admit();
    }
  }

  #acquire(weight: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        this.#waiting.delete(waiter);
        reject(signal.reason);
      };
      const start = () => {
        signal.removeEventListener("abort", giveUp);
        resolve();
      };
      const waiter = { weight, start };
      signal.addEventListener("abort", giveUp, { once: true });
      this.#waiting.add(waiter);
      this.#admit();
    });
  }

  #admit(): void {
    for (const waiter of this.#waiting) {
      if (waiter.weight > this.#free) continue;
      this.#free -= waiter.weight;
      this.#waiting.delete(waiter);
      waiter.start();
    }
  }
}

/** Runs each key's work one piece at a time, in order of arrival. A key with no work takes no memory. */
export class KeyedSemaphore {
  readonly #lines = new Map<string, { semaphore: Semaphore; length: number }>();

  async run<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const line = this.#lines.get(key) ?? { semaphore: new Semaphore(1), length: 0 };
    this.#lines.set(key, line);
    line.length += 1;
    try {
      return await line.semaphore.run(1, signal, work);
    } finally {
      line.length -= 1;
      if (line.length === 0) this.#lines.delete(key);
    }
  }
}
