// `npm run typecheck` runs this: each line marked as an error must be one.
import { type BotConfig, defineTool } from "natter";
import { configurablePlugin } from "natter/plugin-sdk";
import { z } from "zod";

export const configs: BotConfig[] = [
  { agents: { defaults: { heartbeat: { every: "5m" } }, list: [{ id: "main", thinkingDefault: "high" }] } },
  // @ts-expect-error: a misspelt key
  { budgets: { sender: { dayly: { usd: 1 } } } },
  // @ts-expect-error: a word that is not among the choices
  { messages: { queue: { mode: "later" } } },
];

defineTool({
  name: "double",
  description: "Double a number.",
  input: z.object({ count: z.number() }),
  // @ts-expect-error: `run` gets what `input` describes
  run: ({ count }) => count.toUpperCase(),
});

const greeter = configurablePlugin(z.object({ word: z.string().default("Hi") }), ({ word }) => ({
  name: word,
  setup() {},
}));
greeter({});
// @ts-expect-error: settings are typed by their schema
greeter({ word: 1 });
