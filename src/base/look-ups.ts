import { Recent } from "./recent.js";
import { MINUTE_MS, SECOND_MS } from "./time.js";

const KEEP_MS = MINUTE_MS;
const RETRY_MS = 10 * SECOND_MS;
const STAND_IN_MS = 15 * MINUTE_MS;

interface Known<Value> {
  answer: Promise<Value>;
  untilMs: number;
  last?: { value: Value; atMs: number };
}

/**
 * Keeps a platform's answers for a minute, for what grants rights and so must not grow old, such as who is an admin.
 * While the platform fails, its last answer stands in for up to a quarter of an hour.
 *
 * @example
 * const admins = new LookUps<string[]>();
 * const ids = await admins.get(chatId, () => platform.admins(chatId));
 */
export class LookUps<Value> {
  readonly #known = new Recent<Known<Value>>();

  get(key: string, lookUp: () => Promise<Value>): Promise<Value> {
    const atMs = performance.now();
    const earlier = this.#known.get(key);
    if (earlier && earlier.untilMs > atMs) return earlier.answer;

    const answer = lookUp().then(
      (value) => {
        known.last = { value, atMs };
        return value;
      },
      (error) => {
        known.untilMs = performance.now() + RETRY_MS;
        if (!known.last || atMs - known.last.atMs > STAND_IN_MS) throw error;
        return known.last.value;
      },
    );
    const known: Known<Value> = { answer, untilMs: atMs + KEEP_MS, last: earlier?.last };
    this.#known.set(key, known);
    return answer;
  }
}
