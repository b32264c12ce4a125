// Sends and runs, always under the same keys, and kills itself after the first commit that takes any of them a step on.
import { appendFileSync, readFileSync } from "node:fs";
import { renderPlainText } from "natter";
import { assembleBot, setUpBot } from "../../dist/src/app/bot.js";
import { partsOf } from "../../dist/src/chat/services.js";
import { isAtRest, until } from "../../dist/src/testing/progress.js";

const flag = (name) => process.argv[process.argv.indexOf(name) + 1];
const { channels: _, ...config } = JSON.parse(readFileSync(flag("--config"), "utf8"));

let context;
const desk = {
  id: "desk",
  settings: { pacing: false },
  format: { maxLength: 4000, render: renderPlainText },
  start: (given) => void (context = given),
  send: ({ id, text }) => appendFileSync("sent.jsonl", `${JSON.stringify([id, text])}\n`),
};

const isStep = ({ op, log = "", values }) =>
  /^(inbox|outbox|transcript):/.test(log) && (op === "shift" || values?.length);

let services;
const options = { config, channels: [desk], stateDir: flag("--state-dir"), listen: false };
const bot = assembleBot(setUpBot(options), options, (opened) => {
  services = opened;
  const commit = opened.store.commit.bind(opened.store);
  opened.store.commit = async (batch) => {
    const isStored = await commit(batch);
    if (isStored && batch.changes.some(isStep) && !isDone) process.kill(process.pid, "SIGKILL");
    return isStored;
  };
});

let isDone = false;
const rest = () => until(() => isAtRest(partsOf(services)), 100_000, String);
await bot.start();
await bot.send("desk:ann", { text: "Sent.", idempotencyKey: "a" });
await rest();
const { text } = await bot.run("desk:ann", "Ran.", { idempotencyKey: "a" });
await rest();
const headers = { authorization: `Bearer ${config.hooks.alerts.token}`, "idempotency-key": "a" };
const { status } = await bot.fetch(
  new Request("http://app/hooks/alerts", { method: "POST", headers, body: "Hooked." }),
);
await rest();

isDone = true;
const question = {
  id: "1",
  conversation: { id: "ann", kind: "direct" },
  sender: { id: "ann" },
  text: "What was that?",
};
await (await context.receive(question)).settled();
console.log(JSON.stringify({ text, status }));
await bot.stop();
