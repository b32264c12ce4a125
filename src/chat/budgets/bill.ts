import type { ModelRequest } from "../../core/provider/provider.js";
import type { CallUsage } from "../../core/provider/usage.js";
import { maxTokensOf } from "../../models/providers/wire/params.js";
import { type Charge, chargeMeters, estimated, refundOf, sumOf } from "../../state/budgets/meters.js";
import type { Origin } from "../../state/sessions/inbox.js";
import { today } from "../../state/usage/ledger.js";
import { payersOf } from "./caps.js";
import { type Claim, claimRoom } from "./claim.js";
import { chargeFor, worstCaseOf } from "./estimate.js";
import type { BudgetParts } from "./warning.js";

/** For a model with no known limit: without one, there would be no worst case to reserve. */
const DEFAULT_OUTPUT_TOKENS = 8192;

interface Caller {
  session: { key: string; head: Origin };
  isAside: boolean;
}

/**
 * What one attempt owes its budgets. That is one model call, or for an installed program, one for each round of tools.
 *
 * The call under way has a reservation, and every earlier one is on the meters, so a crash loses none of them. An earlier
 * call that has no report stands at its reservation until a report comes. Programs report in order, or all at the end, so
 * a report covers every call before it.
 */
export class Bill {
  readonly #parts: BudgetParts;
  readonly #caller: Caller;
  readonly #request: ModelRequest;
  readonly #reported: Charge[] = [];
  readonly #unreported: { date: string; charge: Charge }[] = [];
  #claim: Claim | undefined;
  #inputTokens = 0;
  #largestReportTokens = 0;
  #reserving: Promise<unknown> | undefined;
  #isClosed = false;

  constructor(parts: BudgetParts, caller: Caller, request: ModelRequest) {
    this.#parts = parts;
    this.#caller = caller;
    this.#request = request;
  }

  /** Reserves a call, and returns how long an answer there is room for. Rejects with `OverBudget` if there is none. */
  async open(inputTokens: number): Promise<number> {
    const { model, signal } = this.#request;
    const { session, isAside } = this.#caller;
    const worstCase = worstCaseOf(this.#request, inputTokens);
    const usualTokens = Math.min(DEFAULT_OUTPUT_TOKENS, Math.ceil(model.contextWindow / 4));

    this.#inputTokens = inputTokens;
    this.#claim = await claimRoom(this.#parts, {
      session,
      expected: { wantedTokens: maxTokensOf(this.#request) ?? usualTokens, worstCase, isAside },
      terms: (outputTokens) => ({ model: model.ref, amounts: worstCase(outputTokens) }),
      signal,
    });
    return this.#claim.outputTokens;
  }

  add(usage: CallUsage): void {
    this.#reported.push(chargeFor(this.#request.model, usage));
    this.#largestReportTokens = Math.max(this.#largestReportTokens, usage.total);
  }

  /** Settles a program's latest call, and reserves the one that will carry its tools' results. */
  async reserveNextCall(resultTokens: number): Promise<void> {
    if (this.#isClosed) return;
    this.#reserving = this.#settleAndReopen(resultTokens);
    await this.#reserving;
  }

  /** If the last call may be billed and has no report, `unreportedTokens` of output count, as far as they were reserved. */
  async close(unreportedTokens: number | undefined): Promise<void> {
    this.#isClosed = true;
    // A stop does not wait for the program, which may be between two reservations. `reserveNextCall` reports a failure there.
    await this.#reserving?.catch(() => {});
    await this.#settle(unreportedTokens);
  }

  async #settleAndReopen(resultTokens: number): Promise<void> {
    const claim = this.#claim;
    if (claim && this.#reported.length === 0) {
      this.#unreported.push({ date: claim.booking.date, charge: this.#estimate(claim.outputTokens) });
      await this.#settle(claim.outputTokens);
    } else await this.#settle(undefined);

    const grown = Math.max(this.#inputTokens, this.#largestReportTokens) + resultTokens;
    await this.open(Math.min(grown, this.#request.model.contextWindow));
  }

  async #settle(unreportedTokens: number | undefined): Promise<void> {
    const { store, config } = this.#parts;
    const payers = payersOf(config, this.#caller.session.head);
    const claim = this.#claim;
    this.#claim = undefined;

    const reported = this.#reported.splice(0);
    const replaced = reported.length > 0 ? this.#unreported.splice(0) : [];
    const last =
      unreportedTokens === undefined ? [] : [this.#estimate(Math.min(unreportedTokens, claim?.outputTokens ?? 0))];
    const charge = sumOf([...reported, ...last]);
    const refunds = replaced.flatMap((each) => chargeMeters(payers, each.date, refundOf(each.charge)));

    // A program does not wait to be allowed, so it may have sent the prompt of a call that was refused its reservation.
    if (claim) await claim.settle(charge, refunds);
    else await store.commit({ changes: [...chargeMeters(payers, today(this.#parts), charge), ...refunds] });
  }

  #estimate(outputTokens: number): Charge {
    return estimated(worstCaseOf(this.#request, this.#inputTokens)(outputTokens));
  }
}
