import { z } from "zod";
import { optional } from "./values.js";

// Billionths of this many dollars are still exact as a number.
const MAX_USD = 1_000_000;

const amount = z
  .strictObject({
    usd: optional(z.number().nonnegative().max(MAX_USD), "In US dollars"),
    tokens: optional(z.int().nonnegative(), "In tokens"),
  })
  .refine(({ usd, tokens }) => usd !== undefined || tokens !== undefined, { error: "needs usd or tokens." });

export const budget = z.strictObject({
  daily: optional(amount, "The cap for a day"),
  monthly: optional(amount, "The cap for a month"),
});

export type Budget = z.output<typeof budget>;
