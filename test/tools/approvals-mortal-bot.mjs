// Plays one scene from its start, and kills itself after the first commit that takes it a step on.
// Ann asks for a refund in a group, Bob goes past her, and a manager approves it on another channel.
import { appendFileSync, readFileSync } from "node:fs";
import { defineTool, renderPlainText } from "natter";
import { z } from "zod";
import { assembleBot, setUpBot } from "../../dist/src/app/bot.js";
import { partsOf } from "../../dist/src/chat/services.js";
import { readTranscript } from "../../dist/src/state/sessions/transcript.js";
import { isAtRest, until } from "../../dist/src/testing/progress.js";

const flag = (name) => process.argv[process.argv.indexOf(name) + 1];
const { channels: _, ...config } = JSON.parse(readFileSync(flag("--config"), "utf8"));

const contexts = {};
const channel = (id) => ({
  id,
  settings: { pacing: false, groupPolicy: "open", allowFrom: ["ann", "bob"] },
  format: { maxLength: 4000, render: renderPlainText },
  start: (given) => void (contexts[id] = given),
  send: (message) => appendFileSync("sent.jsonl", `${JSON.stringify([message.id, `${id}: ${message.text}`])}\n`),
});

const refund = defineTool({
  name: "refund",
  description: "For a test.",
  input: z.object({}),
  approver: { people: ["office:dana"], chat: "office:managers" },
  run() {
    appendFileSync("paid", "paid\n");
    return "Paid.";
  },
});

const isStep = ({ op, log = "", values }) => /^(inbox|transcript):/.test(log) && (op === "shift" || values?.length);
const isVerdict = ({ fields = {} }) =>
  Object.entries(fields).some(([name, value]) => name.startsWith("verdict") && value);

let services;
let session;
const channels = [channel("desk"), channel("office")];
const options = { config, channels, tools: [refund], stateDir: flag("--state-dir"), listen: false };
const bot = assembleBot(setUpBot(options), options, (opened) => {
  services = opened;
  const commit = opened.store.commit.bind(opened.store);
  opened.store.commit = async (batch) => {
    const isStored = await commit(batch);
    const { changes } = batch;
    session ??= changes.find(({ index }) => index === "sessions")?.member;
    const isRequest = changes.some(({ op, record = "" }) => op === "set" && record.startsWith("approval:"));
    if (isStored && (isRequest || changes.some((change) => isStep(change) || isVerdict(change))))
      process.kill(process.pid, "SIGKILL");
    return isStored;
  };
});

async function say(on, group, from, id, text) {
  await contexts[on].receive({
    id,
    conversation: { id: group, kind: "group" },
    sender: { id: from },
    text,
    addressed: true,
  });
  await until(() => isAtRest(partsOf(services)), 100_000, String);
}

await bot.start();
await say("desk", "team", "ann", "1", "refund me");
await say("desk", "team", "bob", "2", "hello");
const [command] = /\/approve \w+/.exec(readFileSync("sent.jsonl", "utf8"));
await say("office", "managers", "dana", "3", command);
await say("office", "managers", "dana", "4", command);

const verdicts = (await readTranscript(services.store, session, 0)).flatMap((entry) => entry.verdicts ?? []);
console.log(JSON.stringify(verdicts.map(({ by, isApproved }) => [by, isApproved])));
await bot.stop();
