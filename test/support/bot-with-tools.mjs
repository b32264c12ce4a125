// A bot for tests that kill it. Its tools leave a line in a file each time they run.
import { appendFileSync, readFileSync } from "node:fs";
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
await createBot({ config, tools, channels: [telegram(channels.telegram)], stateDir: flag("--state-dir") }).start();
