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

/** What the call can come to with the shortest answer that is worth giving. */
export function leastOf({ wantedTokens, worstCase, isAside }: CallEstimate): Amounts {
  return worstCase(Math.min(wantedTokens, isAside ? AMPLE_TOKENS : FLOOR_TOKENS));
}

export function findRefusal(readings: readonly Reading[], least: Amounts): Refusal | undefined {
  const lacksRoom = ({ unit, limit }: Cap, used: number) => least[unit] > Math.max(0, limit - used);

  const tooSmall = readings.find((each) => each.limit > 0 && lacksRoom(each, 0));
  const reading = tooSmall ?? readings.find((each) => lacksRoom(each, each.spent));
  return reading && { kind: "refuse", reading, isTooLarge: tooSmall !== undefined };
}

/** How long an answer the caps allow. */
export function decideAllowance(readings: readonly Reading[], estimate: CallEstimate): Allowance {
  const refusal = findRefusal(readings, leastOf(estimate));
  if (refusal) return refusal;

  const { wantedTokens, worstCase } = estimate;
  const longest = ({ unit, limit }: Cap, used: number) =>
    largestUpTo(wantedTokens, (tokens) => worstCase(tokens)[unit] <= Math.max(0, limit - used));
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
