import type { Amounts, Cap, Reading } from "../../state/budgets/meters.js";

/** An answer with less room than this is not worth its prompt. */
const FLOOR_TOKENS = 256;
/** A call makes do with this much, rather than wait for others to hand back what they have reserved. */
const AMPLE_TOKENS = 4096;

export type Allowance =
  | { kind: "go"; outputTokens: number }
  /** There is room, but other calls have reserved it. */
  | { kind: "wait" }
  | Refusal;

export interface Refusal {
  kind: "refuse";
  reading: Reading;
  /** The call would not fit even with nothing spent, so it is no use waiting for the budget to renew. */
  isTooLarge: boolean;
}

export interface CallEstimate {
  wantedTokens: number;
  /** What the call can come to with an answer of a given length. */
  worstCase(outputTokens: number): Amounts;
  /** Nobody reads an aside, such as a summary, so nobody would notice that it was cut short. */
  isAside?: boolean;
}

/** How long an answer the caps allow. */
export function decideAllowance(
  readings: readonly Reading[],
  { wantedTokens, worstCase, isAside }: CallEstimate,
): Allowance {
  const longest = ({ unit, limit }: Cap, used: number) =>
    largestUpTo(wantedTokens, (tokens) => worstCase(tokens)[unit] <= Math.max(0, limit - used));

  const floor = Math.min(wantedTokens, isAside ? AMPLE_TOKENS : FLOOR_TOKENS);
  const tooSmall = readings.find((each) => each.limit > 0 && longest(each, 0) < floor);
  const reading = tooSmall ?? readings.find((each) => longest(each, each.spent) < floor);
  if (reading) return { kind: "refuse", reading, isTooLarge: tooSmall !== undefined };

  const alone = Math.min(wantedTokens, ...readings.map((each) => longest(each, each.spent)));
  const now = Math.min(wantedTokens, ...readings.map((each) => longest(each, each.spent + each.held)));
  return now >= Math.min(alone, AMPLE_TOKENS) ? { kind: "go", outputTokens: now } : { kind: "wait" };
}

/** 0 if nothing fits. It searches, as a price need not be a straight line. */
function largestUpTo(most: number, fits: (count: number) => boolean): number {
  let [low, high] = [fits(most) ? most : 0, most];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}
