export const NANO_PER_USD = 1e9;

/** Token counts in one shape for every provider. The four parts do not overlap. */
export interface Usage {
  /** Prompt tokens that were not read from or written to a cache. */
  input: number;
  /** Reasoning included. */
  output: number;
  cacheRead: number;
  cacheWrite: number;
  total: number;
}

/** One call's counts, with all else that decides its price. */
export interface CallUsage extends Usage {
  /** The part of `cacheWrite` that is kept for an hour and not five minutes. */
  cacheWrite1h?: number;
  /** The provider's id for the model that answered, which may be a dated or a faster one than was named. */
  servedModel?: string;
  /** The service tier that answered, in the provider's own word. */
  servedTier?: string;
}

/** One model call, as the transcript keeps it. */
export interface CallRecord {
  /** `provider/model` */
  model: string;
  /** Absent when the provider did not say, as for a call that was cut short. `cost` is absent without a price. */
  usage?: CallUsage & { cost?: { nanoUsd: number } };
}

/** Several calls added up. Money is in whole billionths of a dollar, so that sums are exact. */
export interface Spend extends Usage {
  calls: number;
  /** Calls whose usage is unknown, and so is missing from the counts. */
  unknownCalls: number;
  /** Calls that are missing from `nanoUsd`, because their price or usage is unknown. */
  unpricedCalls: number;
  nanoUsd: number;
}

export function makeUsage({ input = 0, output = 0, cacheRead = 0, cacheWrite = 0, total }: Partial<Usage>): Usage {
  return { input, output, cacheRead, cacheWrite, total: total || input + output + cacheRead + cacheWrite };
}

/** How much of the context window a call's prompt filled. */
export function promptTokens({ input, cacheRead, cacheWrite }: Usage): number {
  return input + cacheRead + cacheWrite;
}

/** Builds a `Spend` from wherever its counters are kept. */
export function makeSpend(count: (counter: keyof Spend) => number): Spend {
  return {
    input: count("input"),
    output: count("output"),
    cacheRead: count("cacheRead"),
    cacheWrite: count("cacheWrite"),
    total: count("total"),
    calls: count("calls"),
    unknownCalls: count("unknownCalls"),
    unpricedCalls: count("unpricedCalls"),
    nanoUsd: count("nanoUsd"),
  };
}

export function addSpend(spend: Spend, other: Spend | undefined): Spend {
  return makeSpend((counter) => spend[counter] + (other?.[counter] ?? 0));
}

export function spendOf(calls: readonly CallRecord[]): Spend {
  const parts = calls.map(({ usage }) => ({
    ...(usage ?? makeUsage({})),
    calls: 1,
    unknownCalls: usage ? 0 : 1,
    unpricedCalls: usage?.cost ? 0 : 1,
    nanoUsd: usage?.cost?.nanoUsd ?? 0,
  }));
  return makeSpend((counter) => parts.reduce((sum, part) => sum + part[counter], 0));
}

export const hasCounts = (spend: Spend) => spend.unknownCalls < spend.calls;

export const hasCost = (spend: Spend) => spend.unpricedCalls < spend.calls;

/** What spend is measured in, and so what a budget can cap. */
export const UNITS = ["usd", "tokens"] as const;

export type Unit = (typeof UNITS)[number];

export const amountOf = (spend: Spend, unit: Unit) => (unit === "usd" ? spend.nanoUsd : spend.total);
