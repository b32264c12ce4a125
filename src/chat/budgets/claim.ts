import { backoffMs } from "../../base/backoff.js";
import { logFault } from "../../base/logging/logger.js";
import { pause, SECOND_MS } from "../../base/time.js";
import { readMeters } from "../../state/budgets/meters.js";
import {
  RESERVATION_LIFE_MS,
  type Reservation,
  reserve,
  settleAbandoned,
  type Terms,
} from "../../state/budgets/reservations.js";
import type { Origin } from "../../state/sessions/inbox.js";
import { type Booking, bookingFor, today } from "../../state/usage/ledger.js";
import { type CallEstimate, decideAllowance } from "./allowance.js";
import { capsOn, payersOf } from "./caps.js";
import { type BudgetParts, refuse, warnIfRunningOut } from "./warning.js";

const WAIT = { firstMs: 25, maxMs: SECOND_MS };

interface Need {
  session: { key: string; head: Origin };
  expected: CallEstimate;
  /** What to reserve, given how long an answer there is room for. */
  terms(outputTokens: number): Pick<Terms, "model" | "amounts">;
  signal: AbortSignal;
}

export interface Claim {
  booking: Booking;
  outputTokens: number;
  /** The reservation is renewed until this is called, so call it however the work ends. */
  settle: Reservation["settle"];
}

/** Waits while other calls hold the room that is left. Rejects with `OverBudget` if none would come free. */
export async function claimRoom(
  parts: BudgetParts,
  { session: { key, head }, expected, terms, signal }: Need,
): Promise<Claim> {
  const { config, store, log } = parts;
  const caps = capsOn(config, head);

  for (let tries = 1; ; tries += 1) {
    signal.throwIfAborted();
    await settleAbandoned(store);
    const booking = bookingFor(key, head, today(parts));
    const allowance = decideAllowance(await readMeters(store, caps, booking.date), expected);
    if (allowance.kind === "refuse") return refuse(parts, allowance, booking.date);

    const reservation =
      allowance.kind === "go" &&
      (await reserve(store, caps, { payers: payersOf(config, head), booking, ...terms(allowance.outputTokens) }));
    if (!reservation) {
      await pause(backoffMs(tries, WAIT), signal);
      continue;
    }

    const renew = () => reservation.renew().catch((error) => logFault(log, error, "renewing a reservation"));
    const renewal = setInterval(renew, RESERVATION_LIFE_MS / 3).unref();
    return {
      booking,
      outputTokens: allowance.outputTokens,
      async settle(charge, alongside) {
        clearInterval(renewal);
        await reservation.settle(charge, alongside);
        await warnIfRunningOut(parts, caps, booking.date);
      },
    };
  }
}
