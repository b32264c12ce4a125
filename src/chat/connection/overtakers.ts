import type { InboundMessage } from "../../core/channel/messages.js";

/** New messages that were accepted while older ones were still to be fetched. Times are `performance.now()`. */
export class Overtakers {
  /** Only the latest of each session matters. */
  readonly #bySession = new Map<string, { id: string; atMs: number }>();

  note(session: string, messageId: string): void {
    this.#bySession.set(session, { id: messageId, atMs: performance.now() });
  }

  forgetBefore(limitMs: number): void {
    for (const [session, { atMs }] of this.#bySession) if (atMs < limitMs) this.#bySession.delete(session);
  }

  /** For messages missed before `backAtMs`: whether the one at a position comes after a newer one in a session. */
  judge(missed: readonly InboundMessage[], backAtMs: number): (position: number, session: string) => boolean {
    const positions = new Map(missed.map(({ id }, position) => [id, position]));
    return (position, session) => {
      const overtaker = this.#bySession.get(session);
      if (!overtaker || overtaker.atMs < backAtMs) return false;
      // The history holds the new message too, and what follows it there is in order.
      return position <= (positions.get(overtaker.id) ?? Number.POSITIVE_INFINITY);
    };
  }
}
