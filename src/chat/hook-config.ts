import { z } from "zod";
import { budget } from "../core/config/budget.js";
import { count, credential, optional, plainName, platformId, text } from "../core/config/values.js";

const MIN_TOKEN_LENGTH = 16;
const MAX_BODY_BYTES = 200_000;

const hook = z.strictObject({
  token: credential
    .min(MIN_TOKEN_LENGTH, { error: `is too easy to guess. Use ${MIN_TOKEN_LENGTH} or more random characters.` })
    .describe("What callers send as `Authorization: Bearer`"),
  to: text.describe("A person or a group, such as `telegram:123`"),
  account: optional(plainName, "Which of the channel's accounts", "`default`"),
  thread: optional(platformId, "A thread or a topic in that chat"),
  prompt: optional(text, "What the model is to do with the body", "the body is posted as it is"),
  tools: z.array(text).default([]).describe("Tools to offer besides a guest's"),
  budget: optional(budget, "The budget of this hook's runs", "`budgets.run`"),
  maxBytes: count.max(MAX_BODY_BYTES).default(65_536).describe("The largest body"),
  maxPerMinute: count.default(60).describe("How many posts each process takes in a minute"),
});

export const hooksSection = z
  .preprocess((value) => value ?? {}, z.record(plainName, hook))
  .describe("Addresses that other systems post to, each served as `POST /hooks/<name>`");

export type Hook = z.output<typeof hook>;

/** Stands in for a person, in the ledger and for tools, where a program called `bot.send` or `bot.run`. */
export const PROGRAM = "outside:program";

/** The same for a hook. */
export const hookCaller = (name: string) => `hook:${name}`;

export function hookNamed({ hooks }: { hooks: Record<string, Hook> }, name: string): Hook | undefined {
  return Object.hasOwn(hooks, name) ? hooks[name] : undefined;
}

export function hookOfCaller({ hooks }: { hooks: Record<string, Hook> }, caller: string): Hook | undefined {
  return Object.entries(hooks).find(([name]) => hookCaller(name) === caller)?.[1];
}
