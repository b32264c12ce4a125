import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { latch, writeFiles } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, OWNER } from "../support/world.js";
import { documentOf, photo, SEEING } from "./support.js";

// A limit on file size makes the kernel refuse writes as a full disk does, and needs no root.
const limitFiles = ({ child }, size) =>
  expect(spawnSync("prlimit", [`--pid=${child.pid}`, `--fsize=${size}:`]).status).toBe(0);

describe.runIf(process.platform === "linux").each(BACKENDS)("on the %s backend", (backend) => {
  test.each([
    ["the download", () => 0],
    ["the image made from it", (original) => original.length],
  ])("an accepted photo waits while the disk has no room for %s", async (_, roomFor) => {
    const world = await createWorld({ backend, config: SEEING });
    world.model.respond = () => ({ text: "A teal wall." });
    const bot = spawnIn(world, ["start"]);
    const [asked, release] = [latch(), latch()];
    world.telegram.beforeCall = async (method) => {
      if (method !== "getFile") return;
      asked.open();
      await release;
    };

    // The JPEG that is stored is larger than this.
    const original = await photo().webp().toBuffer();
    world.telegram.say(MEMBER, undefined, { document: documentOf(world, "a.webp", "image/webp", original) });
    await asked;
    limitFiles(bot, roomFor(original));
    release.open();
    // The embedded store is on the same disk, and it is the first to want room once the file has arrived.
    const waiter = backend === "embedded" && roomFor(original) > 0 ? "is full" : "Attachments wait";
    const complaints = () => bot.logged("error").filter((line) => line.includes(waiter));
    await expect.poll(complaints).toEqual([expect.stringMatching(/^The disk that holds .* is full/)]);

    limitFiles(bot, "unlimited");
    await expect.poll(() => world.shown(MEMBER)).toEqual(["A teal wall."]);
    expect(JSON.stringify(world.model.requests[0].body)).toContain("data:image/jpeg;base64,");
    expect(complaints()).toHaveLength(1);
  });
});

// On Redis, the store goes on while the worker's own disk is full.
test.runIf(process.platform === "linux")("an image from a tool waits for room too", async () => {
  const world = await createWorld({ backend: "redis", config: SEEING });
  writeFiles(world.workspace, { "wall.jpg": await photo().toBuffer() });
  const release = latch();
  world.model.script.push({ calls: [{ name: "read", input: { path: "wall.jpg" } }], after: release });
  const bot = spawnIn(world, ["start"]);
  world.telegram.say(OWNER, "look");
  await expect.poll(() => world.model.requests).toHaveLength(1);

  limitFiles(bot, 0);
  release.open();
  await expect.poll(() => bot.logged("error").join()).toContain("is full");
  limitFiles(bot, "unlimited");
  await expect.poll(() => world.model.requests).toHaveLength(2);
  expect(JSON.stringify(world.model.requests[1].body)).toContain("data:image/jpeg;base64,");
});
