import { startGateway } from "../gateway/support.js";
import { STRANGER } from "../support/world.js";

export const usage = { prompt_tokens: 100_000, completion_tokens: 10_000 };
export const BLOCKED = { status: 403, description: "Forbidden: bot was blocked by the user" };

/** A bot with something on every page. */
export async function busyBot(backend) {
  const bot = await startGateway({
    backend,
    files: { "HEARTBEAT.md": "- Check the oven" },
    config: {
      channels: { telegram: { dmPolicy: "pairing", groupPolicy: "open", groups: { "*": { requireMention: false } } } },
      agents: { defaults: { heartbeat: { every: "6h" } } },
      models: {
        providers: { mock: { models: ["smart", "deep"].map((id) => ({ id, cost: { input: 3, output: 15 } })) } },
      },
      budgets: { sender: { daily: { usd: 5 } } },
    },
  });
  bot.model.script.push({ text: "Lost words.", usage });
  bot.telegram.failures.push({ ...BLOCKED });
  await bot.say("one");
  await bot.say("hello", { from: STRANGER });
  await (await bot.join()).call("cron.add", { prompt: "Water the plants", every: "1d" });
  return bot;
}
