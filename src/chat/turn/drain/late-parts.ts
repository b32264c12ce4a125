import { readInbox } from "../../../state/sessions/inbox.js";
import type { Store } from "../../../storage/backend.js";
import { withdrawTurn } from "../closing/withdraw.js";
import { type FencedSession, Superseded } from "../fenced-session.js";
import { mayJoin } from "../opening/gather.js";

/**
 * Restarts a turn when a further part of its message arrives, so that no turn has to wait in case one does.
 *
 * - It exists from before the inbox is read, so it hears of every part that the turn has not gathered.
 * - It reads the store only after such news. If the news is lost, the part gets a turn of its own.
 * - A turn that has sent something or kept a reply of the model, as it does before it runs a tool, is left alone.
 */
export class LateParts {
  readonly #store: Store;
  #hasNews = false;
  #turn: { session: FencedSession; controller: AbortController; entryCount: number } | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  notify(): void {
    this.#hasNews = true;
    this.#check().catch(() => {});
  }

  /** Call it once the turn knows how many inbox entries it answers. */
  watch(session: FencedSession, controller: AbortController, entryCount: number): void {
    this.#turn = { session, controller, entryCount };
    if (this.#hasNews) this.notify();
  }

  async #check(): Promise<void> {
    if (!this.#turn) return;
    const { session, controller, entryCount } = this.#turn;
    const entries = await readInbox(this.#store, session.key, { limit: entryCount + 1 });
    const next = entries[entryCount];
    if (next && mayJoin(entries.slice(0, entryCount), next) && session.abandon()) controller.abort(new Superseded());
  }
}

/** Hides what an abandoned turn has stored, and leaves its messages waiting. The new part has woken the session. */
export function startOver(session: FencedSession): Promise<void> {
  const { append, progress } = withdrawTurn(session, []);
  return session.commit({ append, progress: { ...progress, turn: undefined } });
}
