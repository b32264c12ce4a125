import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createBot, defineChannel, renderPlainText } from "natter";
import { expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { latch, never, scratchFolder } from "../support/scratch.js";
import { createWorld, MEMBER, OWNER } from "../support/world.js";

const STANDING_BY = "Another process holds this channel. Standing by to take over.";

/** Resolves once the process has said what it is going to do. */
async function startAs(world, role, ...flags) {
  const bot = spawnIn(world, ["start", "--role", role, ...flags]);
  await expect.poll(() => bot.logged("info")).toContainEqual(expect.stringMatching(/^(Connected|Ready|Another)/));
  return bot;
}

test("a role that cannot work is refused with its cause", async () => {
  const world = await createWorld();
  const refusal = async (...flags) => {
    const { code, stderr } = await spawnIn(world, ["start", ...flags]).ended;
    return code === 1 && stderr;
  };
  expect(await refusal("--role", "worker")).toMatch(/^The role "worker" needs Redis.*Set REDIS_URL.*\n$/);
  expect(await refusal("--role", "boss")).toContain("all, channels, worker");
  expect(await refusal("--grace", "soon")).toContain("whole number from 0 to 99999");
  expect(await refusal("--health-file", join(world.folder, "no/folder"))).toContain("Cannot write the health file");
});

test("a channels process calls no model, and a worker needs no channel", async () => {
  const world = await createWorld({ backend: "redis" });
  await startAs(world, "channels");
  world.telegram.say(OWNER, "hi");
  world.telegram.say(OWNER, "/think high");
  await expect.poll(() => world.shown()).toEqual(["Thinking level set to high."]);
  expect(world.model.requests).toEqual([]);

  await startAs({ ...world, config: { ...world.config, channels: undefined } }, "worker");
  await expect.poll(() => world.shown().at(-1)).toBe("echo: hi");
});

test("drafts, /stop and a /verbose in mid-turn cross from one process to the other", async () => {
  const config = { channels: { telegram: { streaming: { mode: "partial" } } } };
  const world = await createWorld({ backend: "redis", config, files: { "a.md": "A" } });
  const { telegram, model, shown } = world;
  await startAs(world, "channels");
  await startAs(world, "worker");

  model.script.push({ text: ["Once upon", never()] });
  telegram.say(OWNER, "a story");
  const drafts = () => telegram.calls.filter(({ method }) => method === "sendMessageDraft");
  await expect.poll(() => drafts().map(({ params }) => params.text)).toContain("Once upon");
  telegram.say(OWNER, "/stop");
  const stopped = ["Stopped.", "Once upon\n\n⏹ Stopped here"];
  await expect.poll(() => [model.requests[0].wasAborted, shown()]).toEqual([true, stopped]);

  const release = latch();
  model.script.push({ after: release, calls: [{ name: "read", input: { path: "a.md" } }] });
  telegram.say(OWNER, "read it");
  await expect.poll(() => model.requests).toHaveLength(2);
  telegram.say(OWNER, "/verbose on");
  await expect.poll(() => shown()).toHaveLength(3);
  release.open();
  await expect.poll(() => shown().slice(3)).toEqual(["📖 Read: a.md", "echo: read it"]);
});

test("on SIGTERM a worker finishes what it can, and hands the rest over without waiting for a lock", async () => {
  const world = await createWorld({ backend: "redis" });
  const release = latch();
  world.model.script.push({ after: release, text: "Finished." }, { after: never() });
  await startAs(world, "channels");
  const leaving = await startAs(world, "worker", "--grace", "2");
  for (const [i, chat] of [OWNER, MEMBER].entries()) {
    world.telegram.say(chat, "hi");
    await expect.poll(() => world.model.requests).toHaveLength(i + 1);
  }

  const ended = leaving.signal("SIGTERM");
  release.open();
  expect((await ended).code).toBe(0);
  expect(world.redis.ask("KEYS", "natter:queue:*:lock")).toBe("");
  expect(world.redis.ask("LLEN", "natter:queue:sessions:active")).toBe("0");
  expect(world.redis.ask("LLEN", "natter:queue:sessions:wait")).not.toBe("0");

  await startAs(world, "worker");
  await expect.poll(() => [world.shown(), world.shown(MEMBER)]).toEqual([["Finished."], ["echo: hi"]]);
  expect(world.model.requests).toHaveLength(3);
});

test("only the holder of a channel connects, and it gives the lease up when it stops", async () => {
  const world = await createWorld({ backend: "redis" });
  const holder = await startAs(world, "all");
  const standBy = await startAs(world, "all");
  expect(standBy.logged("info")).toEqual([expect.stringContaining("The state folder is"), STANDING_BY]);
  expect(world.telegram.calls.filter(({ method }) => method === "getMe")).toHaveLength(1);

  const lease = () => world.redis.ask("HGET", world.redis.ask("KEYS", "*:lease:*"), "holder");
  const before = lease();
  await holder.signal("SIGTERM");
  expect([before.length, lease() === before]).toEqual([36, false]);

  world.telegram.say(OWNER, "hi");
  await expect.poll(() => world.shown()).toEqual(["echo: hi"]);
  expect([...holder.logged("error"), ...standBy.logged("error")]).toEqual([]);
});

test("while Redis is down nothing is acknowledged, and then all goes on by itself", async () => {
  const world = await createWorld({ backend: "redis" });
  const release = latch();
  world.model.script.push({ after: release, text: "Paid for." });
  const [channels, worker] = [await startAs(world, "channels"), await startAs(world, "worker")];
  world.telegram.say(OWNER, "before");
  await expect.poll(() => [world.model.requests.length, world.telegram.unconfirmedCount]).toEqual([1, 0]);

  await world.redis.kill();
  release.open();
  world.telegram.say(OWNER, "during");
  await expect.poll(() => channels.logged("warn")).toEqual([expect.stringContaining("Could not renew the lease")]);
  expect([world.telegram.unconfirmedCount, world.shown()]).toEqual([1, []]);

  await world.redis.start();
  await expect.poll(() => world.shown()).toEqual(["Paid for.", "echo: during"]);
  expect(worker.logged("error")).toEqual([expect.stringContaining("Lost Redis")]);
});

test("a bot that stops with a backlog breaks off no send, so the next one repeats none", async () => {
  const [sent, brokenOff] = [[], []];
  let receive;
  const channel = defineChannel({
    id: "slow",
    settings: { dmPolicy: "open", allowFrom: ["*"] },
    format: { maxLength: 4000, render: renderPlainText },
    start: (context) => void (receive = context.receive),
    send: ({ id, signal }) =>
      sleep(70, undefined, { signal }).then(
        () => sent.push(id),
        () => brokenOff.push(id),
      ),
  });
  const bot = createBot({ channels: [channel], stateDir: scratchFolder(), env: {}, logTo: { write() {} } });
  await bot.start();
  const from = { conversation: { id: "1", kind: "direct" }, sender: { id: "1" } };
  await Promise.all(Array.from({ length: 200 }, (_, i) => receive({ ...from, id: String(i), text: "/whoami" })));

  await bot.stop();
  expect(sent.length).toBeGreaterThan(0);
  expect(sent.length).toBeLessThan(200);
  expect(brokenOff).toEqual([]);
});
