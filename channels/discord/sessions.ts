import type { APIGatewaySessionStartLimit } from "discord.js";
import { NatterError } from "natter/plugin-sdk";

const HOUR_MS = 3_600_000;
const SESSIONS_AN_HOUR = 3;
// More than the SDK can begin in a day without `checkStart` being asked again.
const RESERVE = 100;

/** Discord allows a bot 1,000 new sessions a day, and resets the token of one that asks for more. */
export class SessionRation {
  readonly #begunAtMs = new Map<number, number[]>();
  #hasWaited = false;

  /** Once half of the day's sessions are gone, throws to spread the rest over what is left of the day. */
  checkStart({ total, remaining, reset_after: resetAfterMs }: APIGatewaySessionStartLimit): void {
    const mayStart = remaining > total / 2 || (this.#hasWaited && remaining > RESERVE);
    this.#hasWaited = !mayStart;
    this.#begunAtMs.clear();
    if (mayStart) return;

    const retryAfterMs = Math.ceil(resetAfterMs / Math.max(1, remaining - RESERVE));
    throw new NatterError(
      `This bot has ${remaining} of today's ${total} connections to Discord left, so Natter waits ${Math.ceil(retryAfterMs / 60_000)} min. Look for a program that keeps restarting with its token.`,
      { code: "few_sessions", retryable: true, retryAfterMs },
    );
  }

  /** Counts a session that the SDK begins by itself. Returns an error if it is one too many. */
  takeSession(shardId: number, nowMs: number): NatterError | undefined {
    const recent = (this.#begunAtMs.get(shardId) ?? []).filter((atMs) => atMs > nowMs - HOUR_MS);
    this.#begunAtMs.set(shardId, [...recent, nowMs]);
    if (recent.length < SESSIONS_AN_HOUR) return undefined;
    return new NatterError("Discord keeps ending the bot's sessions. Natter keeps trying, more slowly.", {
      code: "unstable",
      retryable: true,
    });
  }
}
