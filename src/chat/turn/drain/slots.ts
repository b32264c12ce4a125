/**
 * Shares a process's turn slots among people. Nobody takes another while holding as many as are free, so whoever has
 * work in many threads gets half at most, and leaves the rest to others.
 */
export class Slots {
  readonly #held = new Map<string, number>();
  /** Each person's sessions that were turned down, oldest first. They are still pending, so a crash loses none. */
  readonly #deferred = new Map<string, Set<string>>();
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  /** If there is none for this person, a later `release` names the session. */
  take(person: string, session: string): boolean {
    if (!this.#hasRoomFor(person)) {
      this.#deferred.set(person, (this.#deferred.get(person) ?? new Set<string>()).add(session));
      return false;
    }
    this.#deferred.get(person)?.delete(session);
    this.#count(person, 1);
    return true;
  }

  /** Returns the sessions to wake. */
  release(person: string): string[] {
    this.#count(person, -1);

    const due: string[] = [];
    for (const [waiter, sessions] of this.#deferred) {
      if (!this.#hasRoomFor(waiter)) continue;
      for (const session of sessions) {
        due.push(session);
        sessions.delete(session);
        // If the person has a turn running here, its end wakes their next session. Otherwise all must be woken now.
        if (this.#held.has(waiter)) break;
      }
      if (sessions.size === 0) this.#deferred.delete(waiter);
    }
    return due;
  }

  #hasRoomFor(person: string): boolean {
    const held = this.#held.get(person);
    return held === undefined || held < this.#free;
  }

  #count(person: string, change: 1 | -1): void {
    const held = (this.#held.get(person) ?? 0) + change;
    if (held > 0) this.#held.set(person, held);
    else this.#held.delete(person);
    this.#free -= change;
  }
}
