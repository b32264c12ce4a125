// A bot for tests that kill it. Its tools leave a line in a file each time they run.
import assert from "node:assert";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createBot, defineTool } from "natter";
import { telegram } from "natter/telegram";
import { z } from "zod";

const flag = (name) => process.argv[process.argv.indexOf(name) + 1];
const { channels, ...config } = JSON.parse(readFileSync(flag("--config"), "utf8"));

const tool = (name, then, repeatable = false) =>
  defineTool({
    name,
    repeatable,
    description: "For a test.",
    input: z.object({}),
    run() {
      appendFileSync("runs.txt", `${name}\n`);
      return then();
    },
  });

const crash = () => process.kill(process.pid, "SIGKILL");
const tools = [
  tool("charge", () => "charged"),
  tool("crash_once", crash),
  tool("crash_always", crash, true),
  tool("crash_late", () => sleep(300).then(crash), true),
  tool("hang", () => new Promise(() => {}), true),
];
const CRASHES = {
  exit: () => process.exit(1),
  reject: () => void Promise.reject(new Error("Unhandled.")),
  throw: () => setTimeout(() => assert.fail("Uncaught.")),
  die: crash,
};

/** Waits, and then crashes in the way that the text names. Any other text waits until there is a file `release`. */
async function obey(text) {
  await sleep(100);
  appendFile("runs.txt", "waiting\n");
  CRASHES[/poison:(\w+)/.exec(text)?.[1]]?.();
  while (text.includes("poison") || !existsSync("release")) await sleep(200);
}

const own = {
  id: "own",
  async call({ messages }) {
    await obey(messages.at(-1).text);
    return { text: "Answered.", reasoning: "", toolCalls: [], ending: "complete" };
  },
};
const slow = { name: "slow", setup: (api) => api.beforeTurn(({ text }) => obey(text)) };
const extras = {
  provider: { model: "own/model", providers: [own] },
  hook: { plugins: [slow] },
}[flag("--with")];

await createBot({
  ...extras,
  config,
  tools,
  channels: [telegram(channels.telegram)],
  stateDir: flag("--state-dir"),
}).start();
