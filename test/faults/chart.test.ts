import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { start as startDiscord } from "../channels/discord-platform.js";
import { start as startSlack } from "../channels/slack-platform.js";
import { start as startTelegram } from "../channels/telegram-platform.js";
import { picture, sending } from "../sending/support.js";
import { spawnIn } from "../support/cli.js";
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

/** Each platform, and where in its fake the bot fetches the workbook, offers the chart, and has it taken. */
const PLATFORMS = {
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
  const platform = await PLATFORMS[id].start();
  onTestFinished(() => platform.close());
  const world = await createWorld({ backend });
  const channel = { ...platform.settings, pacing: false, streaming: { mode: "off" } };
  Object.assign(world.config, {
    channels: { [id]: channel },
    commands: { ownerAllowFrom: [`${id}:${platform.ids.owner}`] },
  });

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

  for (const role of ROLES[backend]) launch(role);
  const patiently = { timeout: 30_000 * (1 + kills.length), interval: 100 };
  await expect.poll(() => running.get(ROLES[backend][0]).logged("info"), patiently).toContain("Connected.");
  const mediaType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  platform.say("owner", "Chart this", { file: { name: "sales.xlsx", mediaType, bytes: workbook } });
  await expect.poll(() => platform.shown("owner").at(-1)?.text, patiently).toBe("There it is.");

  expect([...ahead]).toEqual([]);
  expect(world.model.requests[0].said).toMatch(/1,?214\.6/);
  expect(platform.refusals()).toEqual([]);
  return platform.shown("owner").map(({ text, files }) => ({ text, files }));
}

const CHART = { text: "Sales", files: [{ name: "chart.png", kind: "image", bytes: chart }] };
const ANSWER = { text: "There it is." };
const EVERY = Object.keys(PLATFORMS).flatMap((id) => BACKENDS.map((backend) => [id, backend]));
const SOME = [
  ["telegram", "redis"],
  ["discord", "embedded"],
  ["slack", "embedded"],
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
    const repeat = id === "discord" ? [] : [CHART];
    expect(await askForChart(id, backend, STEPS)).toEqual([{ text: "⚠️ Run failed" }, CHART, ...repeat, ANSWER]);
  },
);
