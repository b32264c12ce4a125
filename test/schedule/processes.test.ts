import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { readBeats } from "../../src/state/schedules/runs.js";
import { heartbeatId, loadSchedule, putSchedule } from "../../src/state/schedules/schedules.js";
import { start as startSlack } from "../channels/slack-platform.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { BACKENDS, createWorld, MEMBER } from "../support/world.js";
import { openBeside } from "./beside.js";

test("with three processes, 100 ticks give 100 beats, even when every tick rings twice", async () => {
  const ids = Array.from({ length: 20 }, (_, i) => `agent${i}`);
  const list = ids.map((id) => ({ id, heartbeat: { every: "1h", prompt: id } }));
  const world = await createWorld({ backend: "redis", config: { agents: { list } } });
  world.model.respond = ({ said }) => ({ text: `${said} ${world.model.requests.length}` });
  const bots = [1, 2, 3].map(() => spawnIn(world, ["start"]));

  const { store, queue } = await openBeside(world);
  const redis = new Redis(world.redis.url);
  const alarms = new Queue("schedules", { connection: redis, prefix: "natter:queue" });
  onTestFinished(() => alarms.close().then(() => redis.disconnect()));
  await expect.poll(() => alarms.getWorkersCount()).toBe(3);
  const beats = async () => (await Promise.all(ids.map((id) => readBeats(store, heartbeatId(id))))).flat();

  // Bringing the due times forward stands in for waiting five hours.
  for (let round = 1; round <= 5; round += 1) {
    const dueAtMs = Date.now();
    for (const id of ids.map(heartbeatId)) {
      await store.commit({ changes: putSchedule({ ...(await loadSchedule(store, id)), dueAtMs }) });
      await Promise.all([queue.alarms.set(id, dueAtMs), alarms.add("stray", id)]);
    }
    await expect.poll(async () => (await beats()).length).toBeGreaterThanOrEqual(20 * round);
  }

  await expect.poll(() => world.shown().length).toBe(100);
  await Promise.all(bots.map((bot) => bot.signal("SIGTERM")));
  expect((await beats()).map(({ outcome }) => outcome.kind)).toEqual(Array(100).fill("sent"));
  expect(world.model.requests.map(({ said }) => said).sort()).toEqual(ids.flatMap((id) => Array(5).fill(id)).sort());
  expect(bots.flatMap((bot) => bot.logged("error"))).toEqual([]);
});

test("BullMQ's schedulers are rebuilt from the store at start, and strays are removed", async () => {
  const chat = await startBot({ backend: "redis" });
  const { store, queue } = await openBeside(chat);
  const id = heartbeatId("main");
  await expect.poll(async () => (await queue.alarms.list()).has(id)).toBe(true);
  await chat.stop();

  await queue.alarms.clear(id);
  await queue.alarms.set("stray", Date.now() + 3_600_000);
  const { dueAtMs } = await loadSchedule(store, id);
  await chat.restart();
  await expect.poll(() => queue.alarms.list()).toEqual(new Map([[id, dueAtMs]]));
});

test.each(BACKENDS)("on %s, a heartbeat keeps beating and a reminder comes", async (backend) => {
  const config = { agents: { defaults: { heartbeat: { every: "1s" } } } };
  const chat = await startBot({ backend, config });
  const calls = [{ name: "schedule", input: { action: "add", at: "1s", prompt: "tea" } }];
  chat.model.respond = ({ said, body }) =>
    said === "remind me" && body.messages.at(-1).role === "user" ? { calls } : { text: `${said} ${Date.now()}` };

  await chat.say("remind me", { from: MEMBER });
  await expect.poll(() => chat.shown(MEMBER).at(-1)).toMatch(/^tea/);
  await expect.poll(() => chat.shown().length).toBeGreaterThanOrEqual(2);
});

test.each(BACKENDS)("on %s, a running bot follows the admin commands", async (backend) => {
  const chat = await startBot({ backend, files: { "HEARTBEAT.md": "Look around." } });
  const natter = (...args) => spawnIn(chat, args).ended;

  const added = await natter(
    "cron",
    "add",
    "water the plants",
    "--cron",
    "0 9 1 1 *",
    "--tz",
    "Asia/Tokyo",
    "--to",
    "telegram:2",
  );
  const [, id] = /^Added (\w+): cron "0 9 1 1 \*", next at .* 09:00 \(Asia\/Tokyo\), for telegram:2/.exec(added.stdout);
  expect((await natter("cron", "run", id)).stdout).toBe(`${id}: sent · 1.2k in / 340 out · $0.0087\n`);
  await expect.poll(() => chat.shown(MEMBER)).toEqual(["echo: water the plants"]);
  expect((await natter("cron", "list")).stdout).toMatch(/-01-01 09:00.*\n {2}water the plants\n {2}Last run: sent/);
  expect((await natter("cron", "rm", id)).code).toBe(0);
  expect(await natter("cron", "run", id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("There is no job"),
  });

  chat.model.script.push({ text: "HEARTBEAT_OK" });
  expect((await natter("heartbeat", "run")).stdout).toContain("main: nothing to report");
  expect((await natter("heartbeat", "last")).stdout).toMatch(/^main: every 30m.*\n.*nothing to report · .*\$0.0087\n$/);
});

test.each([
  ["slack:1", "--to must name a channel and a chat"],
  ["telegram:9", "The bot does not answer in telegram:9"],
])("a job for %s is refused", async (to, cause) => {
  const { ended } = spawnIn(await createWorld(), ["cron", "add", "hi", "--at", "1h", "--to", to]);
  expect(await ended).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

test("an operator's job reaches a Slack channel that is admitted by its workspace's id", async () => {
  const { fake, settings, close } = await startSlack();
  onTestFinished(close);
  const world = await createWorld({ config: { commands: { ownerAllowFrom: ["slack:UOWNER"] } } });
  const slack = { ...settings, groups: { [fake.bot.team_id]: {} } };
  world.config = { ...world.config, channels: { slack } };
  const addJob = () => spawnIn(world, ["cron", "add", "stand-up", "--at", "3s", "--to", "slack:CGROUP"]).ended;

  expect(await addJob()).toMatchObject({ code: 0 });
  const bot = spawnIn(world, ["start"]);
  await expect.poll(() => fake.shown("CGROUP").map(({ view }) => view.text)).toEqual(["echo: stand-up"]);
  await bot.signal("SIGTERM");

  slack.groupPolicy = "disabled";
  expect(await addJob()).toMatchObject({ code: 1, stderr: expect.stringContaining("does not answer") });
});
