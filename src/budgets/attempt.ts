import { estimateMessages, estimateTokens } from "../context/estimate.js";
import { logFault } from "../logging/logger.js";
import type { Parts } from "../parts.js";
import { attempt, type Outcome } from "../providers/attempt.js";
import type { ModelReply, ModelRequest } from "../providers/provider.js";
import { maxTokensOf } from "../providers/wire/params.js";
import { backoffMs, pause, SECOND_MS } from "../runtime/time.js";
import type { Origin } from "../sessions/inbox.js";
import { bookingFor } from "../usage/ledger.js";
import { decideAllowance, type Wish } from "./allowance.js";
import { type Cap, capsOn, payersOf } from "./caps.js";
import { chargeFor, hasPrice, worstCaseOf } from "./estimate.js";
import { type Charge, readMeters, sumOf } from "./meters.js";
import { OverBudget } from "./refusal.js";
import { RESERVATION_LIFE_MS, reserve, settleAbandoned } from "./reservations.js";
import { refuse, warnIfRunningOut } from "./warning.js";

/** For a model with no known limit: without one, there would be no worst case to reserve. */
const DEFAULT_OUTPUT_TOKENS = 8192;
const WAIT = { firstMs: 25, maxMs: SECOND_MS };

interface Caller {
  session: { key: string; head: Origin };
  isAside: boolean;
  /** Asked for only under a budget. */
  estimateInput(): number;
}

/** Calls a model once, within every budget that applies. Rejects with `OverBudget` if they leave no room. */
export async function attemptWithinBudget(parts: Parts, caller: Caller, request: ModelRequest): Promise<Outcome> {
  const caps = capsOn(parts.config, caller.session.head);
  if (caps.length === 0) return attempt(request);

  const { model, host } = request;
  if (caps.some(({ unit }) => unit === "usd") && !hasPrice(model)) throw new OverBudget("unpriced_model");

  const worstCase = worstCaseOf(request, caller.estimateInput());
  const estimate = (outputTokens: number): Charge => ({ ...worstCase(outputTokens), estimates: 1 });
  const { reservation, maxTokens, date } = await waitForRoom(parts, caller, request, { caps, worstCase });
  const renew = () => reservation.renew().catch((error) => logFault(parts.log, error, "renewing a reservation"));
  const renewal = setInterval(renew, RESERVATION_LIFE_MS / 3);

  const charges: Charge[] = [];
  let streamedTokens = 0;
  const outcome = await attempt({
    ...request,
    params: { ...request.params, maxTokens },
    // A program makes calls of its own on the way to its reply.
    host: host && {
      ...host,
      noteUsage(usage) {
        charges.push(chargeFor(model, usage));
        host.noteUsage(usage);
      },
    },
    onDelta(delta) {
      streamedTokens += estimateTokens((delta.reasoning ?? "") + (delta.text ?? ""));
      request.onDelta(delta);
    },
  })
    .catch((error): Outcome => ({ error, mayBeBilled: false }))
    .finally(() => clearInterval(renewal));

  if ("reply" in outcome) {
    const { usage } = outcome.reply;
    charges.push(usage ? chargeFor(model, usage) : estimate(Math.min(maxTokens, lengthOf(outcome.reply))));
  } else if (outcome.mayBeBilled) charges.push(estimate(Math.min(maxTokens, streamedTokens)));

  await reservation.settle(sumOf(charges));
  await warnIfRunningOut(parts, caps, date);
  return outcome;
}

async function waitForRoom(
  parts: Parts,
  { session: { key, head }, isAside }: Caller,
  request: ModelRequest,
  { caps, worstCase }: { caps: Cap[]; worstCase: Wish["worstCase"] },
) {
  const { store, timeZone } = parts;
  const { model, signal } = request;
  const wantedTokens = maxTokensOf(request) ?? Math.min(DEFAULT_OUTPUT_TOKENS, Math.ceil(model.contextWindow / 4));

  for (let tries = 1; ; tries += 1) {
    signal.throwIfAborted();
    await settleAbandoned(store);
    const booking = bookingFor(key, head, timeZone);
    const { date } = booking;
    const allowance = decideAllowance(await readMeters(store, caps, date), { wantedTokens, worstCase, isAside });

    if (allowance.kind === "refuse") return refuse(parts, allowance, date);
    if (allowance.kind === "go") {
      const reservation = await reserve(store, caps, {
        payers: payersOf(head),
        booking,
        model: model.ref,
        amounts: worstCase(allowance.outputTokens),
        ifAbandoned: { ...worstCase(0), estimates: 1 },
      });
      if (reservation) return { reservation, maxTokens: allowance.outputTokens, date };
    }
    await pause(backoffMs(tries, WAIT), signal);
  }
}

function lengthOf({ text, reasoning, toolCalls }: ModelReply): number {
  return estimateMessages([{ role: "assistant", text: reasoning + text, toolCalls }]);
}
