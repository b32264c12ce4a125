import { defineTool } from "natter";
import { expect, test } from "vitest";
import { z } from "zod";
import { en } from "../../src/base/texts/en.js";
import { MAX_WAITING, MAX_WAITING_BY_KIND } from "../../src/chat/intake/limits.js";
import { startBot } from "../support/bot.js";
import { latch, never } from "../support/scratch.js";
import { MEMBER, OWNER } from "../support/world.js";

const { compactWaits, compactPending, resetWaits, tooManyCommands, tooManyWaiting } = en.session;
const GROUP = { id: -5, type: "supergroup" };

const wait = defineTool({ name: "wait", description: "Waits.", input: z.object({}), run: never });

/** A group whose turn is held up in a tool. A model that stayed silent would add a notice after a while. */
async function busyGroup() {
  const groups = { [GROUP.id]: { requireMention: false } };
  const bot = await startBot({ tools: [wait], config: { channels: { telegram: { groups } } } });
  bot.model.script.push({ calls: [{ name: "wait", input: {} }] });
  await bot.send("one", { chat: GROUP });
  await bot.untilModelIsAsked();

  /** Resolves with what the command is answered with at once. */
  const ask = async (text, from = OWNER) => {
    const before = bot.shown(GROUP.id).length;
    await bot.send(text, { from, chat: GROUP });
    await expect.poll(() => bot.shown(GROUP.id).length).toBeGreaterThan(before);
    return bot.shown(GROUP.id)[before];
  };
  return { bot, ask };
}

test("a repeated /compact is one compaction, unless something came in between", async () => {
  const bot = await startBot();
  for (let i = 0; i < 6; i += 1) await bot.say(`topic ${i} `.repeat(200));
  const release = latch();
  bot.model.respond = () => ({ after: release, text: "In short." });

  await bot.send("/compact");
  await bot.untilModelIsAsked(7);
  for (const text of ["/compact", "/compact ", "hello"]) await bot.send(text);
  const { settled } = await bot.send("/compact");
  release.open();
  await settled();

  const compacted = expect.stringContaining("Compacted");
  expect(bot.shown().slice(6)).toEqual([
    compactPending,
    compactPending,
    compactWaits,
    compacted,
    "In short.",
    compacted,
  ]);
  expect(bot.model.requests).toHaveLength(9);
});

test("a sender can have only so many /compact waiting, and /stop makes room", async () => {
  const { ask } = await busyGroup();
  for (let i = 0; i < MAX_WAITING_BY_KIND.compact; i += 1) expect(await ask(`/compact topic ${i}`)).toBe(compactWaits);

  expect(await ask("/compact more")).toBe(tooManyCommands);
  expect(await ask("/compact more", MEMBER)).toBe(compactWaits);
  expect(await ask("/stop")).toBe("Stopped. Dropped 11 queued messages.");
  expect(await ask("/compact more")).not.toBe(tooManyCommands);
});

test("a sender can have only so many /new waiting, and the text after a refused one is not queued", async () => {
  const { bot, ask } = await busyGroup();
  for (let i = 0; i < MAX_WAITING_BY_KIND.reset; i += 1) bot.telegram.say(OWNER, "/new", { chat: GROUP });
  await expect.poll(() => bot.shown(GROUP.id).length).toBe(MAX_WAITING_BY_KIND.reset);

  expect(new Set(bot.shown(GROUP.id))).toEqual(new Set([resetWaits]));
  expect(await ask("/new and a question")).toBe(tooManyCommands);
  expect(await ask("/status")).toContain("0 waiting");
  expect(await ask("/new", MEMBER)).toBe(resetWaits);
});

test("interrupted messages count as waiting, until they are in the history", async () => {
  const config = { agents: { defaults: { maxConcurrent: 1 } }, messages: { queue: { mode: "interrupt" } } };
  const bot = await startBot({ tools: [wait], config });
  bot.model.script.push({ calls: [{ name: "wait", input: {} }] });
  await bot.send("holds the only slot");
  await bot.untilModelIsAsked();

  for (let i = 0; i < MAX_WAITING; i += 1) bot.telegram.say(MEMBER, `flood ${i}`);
  for (const text of ["one too many", "and another", "/whoami"]) await bot.send(text, { from: MEMBER });
  await expect.poll(() => bot.shown(MEMBER)).toEqual([tooManyWaiting, expect.stringContaining(`telegram:${MEMBER}`)]);
});
