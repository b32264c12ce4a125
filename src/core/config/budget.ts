import { z } from "zod";

// Billionths of this many dollars are still exact as a number.
const MAX_USD = 1_000_000;

const amount = z
  .strictObject({ usd: z.number().nonnegative().max(MAX_USD).optional(), tokens: z.int().nonnegative().optional() })
  .refine(({ usd, tokens }) => usd !== undefined || tokens !== undefined, { error: "needs usd or tokens." });

export const budget = z.strictObject({ daily: amount.optional(), monthly: amount.optional() });

export type Budget = z.output<typeof budget>;
