// A bot whose plugin brings the process down on one message. Its arguments are those of `natter start`.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { createBot } from "natter";
import { telegram } from "natter/telegram";

const { values } = parseArgs({
  strict: false,
  options: { config: { type: "string" }, "state-dir": { type: "string" } },
});
const { channels, ...config } = JSON.parse(readFileSync(values.config, "utf8"));

const setup = (api) => api.beforeTurn(({ text }) => text === "poison" && process.kill(process.pid, "SIGKILL"));
const plugins = [{ name: "Crash", setup }];
await createBot({ config, plugins, channels: [telegram(channels.telegram)], stateDir: values["state-dir"] }).start();
