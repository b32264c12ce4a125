import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fetchFile } from "../../src/server/api/files.js";
import { start as startDiscord } from "../channels/discord-platform.js";
import { start as startSlack } from "../channels/slack-platform.js";
import { start as startTelegram } from "../channels/telegram-platform.js";
import { join as joinGateway } from "../gateway/support.js";
import { picture, sending } from "../sending/support.js";
import { spawnIn } from "../support/cli.js";
import { freePort } from "../support/redis.js";
import { latch, never } from "../support/scratch.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { call } from "../tools/support.js";
import { isLongRun } from "./cluster.js";

const workbook = readFileSync(new URL("../fixtures/documents/book.xlsx", import.meta.url));
const chart = await picture();
const ROLES = { embedded: ["all"], redis: ["channels", "worker"] };
const STEPS = ["download", "first call", "command", "second call", "last call", "upload", "receipt"];

/** Calls `listener` whenever a fake adds to one of its lists, before it answers. */
function onPush(list, listener) {
  list.push = (item) => {
    Array.prototype.push.call(list, item);
    listener(item);
  };
}

/** The web chat, as a client sees it that reconnects by itself. */
async function startWebChat(world) {
  const [port, token] = [await freePort(), "a-token-for-the-chart-test-only-0123456789"];
  world.config.gateway = { port, auth: { token } };
  let client;
  return {
    async say(_who, text, { file: { bytes, ...file } }) {
      client = await joinGateway({ url: `http://127.0.0.1:${port}`, token });
      await client.send(text, { attachments: [{ ...file, data: bytes.toString("base64") }] });
    },
    async shown() {
      const { messages } = await client.call("chat.history", {});
      const fetched =
        (seq) =>
        async ({ name, kind }, index) => {
          const blob = await fetchFile(client, { chat: "main", seq, index });
          return { name, kind, bytes: Buffer.from(await blob.arrayBuffer()) };
        };
      const read = async ({ seq, text, markdown, files }) => ({
        text: text ?? markdown,
        files: files && (await Promise.all(files.map(fetched(seq)))),
      });
      return Promise.all(messages.slice(1).map(read));
    },
    refusals: () => [],
    close() {},
  };
}

/** Each platform, and where in its fake the bot fetches the workbook, offers the chart, and has it taken. */
const PLATFORMS = {
  // Nothing is downloaded or uploaded here, as the files are in the store and the state folder.
  web: { start: startWebChat, steps: ["first call", "command", "second call", "last call"], watch() {} },
  telegram: {
    start: startTelegram,
    watch(fake, on) {
      fake.beforeCall = (method) => ({ getFile: on.download, sendPhoto: on.upload })[method]?.();
      onPush(fake.messages, ({ files }) => files && on.receipt());
    },
  },
  discord: {
    start: startDiscord,
    watch(fake, on) {
      onPush(fake.downloads, on.download);
      fake.http.beforeCall = ({ body }) => body?.attachments && on.upload();
      fake.chats.onShown = ({ files }) => files && on.receipt();
    },
  },
  slack: {
    start: startSlack,
    watch(fake, on) {
      fake.beforeCall = (method) =>
        ({ "files.info": on.download, "files.completeUploadExternal": on.upload })[method]?.();
      fake.onSend = ({ files }) => files && on.receipt();
    },
  },
};

/** Stands for a plotting program: it draws the chart only if the workbook has reached the sandbox whole. */
function commandFor(path, { stalls }) {
  const digest = createHash("sha256").update(workbook).digest("hex");
  const draw = `sha256sum ${path} | grep -q ${digest} && echo ${chart.toString("base64")} | base64 -d > chart.png`;
  return stalls ? `touch started; sleep 100; ${draw}` : draw;
}

/** Someone sends a spreadsheet and asks for a chart, while a process is killed once at each of `kills`. */
async function askForChart(id, backend, kills) {
  const world = await createWorld({ backend });
  const platform = await PLATFORMS[id].start(world);
  onTestFinished(() => platform.close());
  if (platform.settings) {
    world.config.channels = { [id]: { ...platform.settings, pacing: false, streaming: { mode: "off" } } };
    world.config.commands = { ownerAllowFrom: [`${id}:${platform.ids.owner}`] };
  }

  const running = new Map();
  const ahead = new Set(kills);
  let isOver = false;
  onTestFinished(() => void (isOver = true));
  function launch(role) {
    const bot = spawnIn(world, ["start", "--role", role], { env: { PATH: process.env.PATH } });
    running.set(role, bot);
    bot.ended.then(({ code }) => code === null && !isOver && launch(role));
  }
  /** What was asked by a process that is killed here gets no answer. */
  function reach(step, role) {
    if (!ahead.delete(step)) return undefined;
    (running.get(role) ?? running.get("all")).child.kill("SIGKILL");
    return never();
  }

  // The upload runs beside the last call. It waits, so that no kill but the last falls between a send and its receipt.
  const lastCall = latch();
  PLATFORMS[id].watch(platform.fake, {
    download: () => reach("download", "worker"),
    upload: () => (ahead.has("upload") ? lastCall.then(() => reach("upload", "channels")) : undefined),
    receipt: () => reach("receipt", "channels"),
  });
  const watch = setInterval(() => existsSync(join(world.workspace, "started")) && reach("command", "worker"), 50);
  onTestFinished(() => clearInterval(watch));

  world.model.respond = ({ body: { messages }, said }) => {
    const { role, content } = messages.at(-1);
    if (role === "user" || content.includes("outcome is unknown")) {
      const command = commandFor(/inbox\/[\w.-]+\.xlsx/.exec(said)[0], { stalls: ahead.has("command") });
      return { ...call("run", { command }), after: reach("first call", "worker") };
    }
    if (!content.includes("chart.png"))
      return { ...sending(["chart.png", "Sales"]), after: reach("second call", "worker") };
    const after = reach("last call", "worker");
    lastCall.open();
    return { text: "There it is.", after };
  };

  // The first process takes the gateway's port.
  const [first, ...others] = ROLES[backend];
  launch(first);
  const patiently = { timeout: 30_000 * (1 + kills.length), interval: 100 };
  await expect.poll(() => running.get(first).logged("info"), patiently).toContain("Connected.");
  for (const role of others) launch(role);
  const mediaType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  await platform.say("owner", "Chart this", { file: { name: "sales.xlsx", mediaType, bytes: workbook } });
  await expect.poll(async () => (await platform.shown("owner")).at(-1)?.text, patiently).toBe("There it is.");

  expect([...ahead]).toEqual([]);
  expect(world.model.requests[0].said).toMatch(/1,?214\.6/);
  expect(platform.refusals()).toEqual([]);
  return (await platform.shown("owner")).map(({ text, files }) => ({ text, files }));
}

const CHART = { text: "Sales", files: [{ name: "chart.png", kind: "image", bytes: chart }] };
const ANSWER = { text: "There it is." };
const EVERY = Object.keys(PLATFORMS).flatMap((id) => BACKENDS.map((backend) => [id, backend]));
const SOME = [
  ["telegram", "redis"],
  ["discord", "embedded"],
  ["slack", "embedded"],
  ["web", "redis"],
];

test.each(isLongRun ? EVERY : SOME)(
  "a spreadsheet comes back as a chart, on %s and the %s backend",
  async (id, backend) => {
    expect(await askForChart(id, backend, [])).toEqual([CHART, ANSWER]);
  },
);

test.each(isLongRun ? EVERY : [["telegram", "embedded"]])(
  "on %s and the %s backend, it survives a kill at each step, and only the one before the receipt repeats the file",
  { timeout: 300_000 },
  async (id, backend) => {
    // The command that was killed is reported, and the model runs it again. Discord drops a repeat by its nonce.
    const repeat = ["discord", "web"].includes(id) ? [] : [CHART];
    expect(await askForChart(id, backend, PLATFORMS[id].steps ?? STEPS)).toEqual([
      { text: "⚠️ Run failed" },
      CHART,
      ...repeat,
      ANSWER,
    ]);
  },
);
