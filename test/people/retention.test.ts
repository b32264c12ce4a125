import { describe, expect, test } from "vitest";
import { shiftStoreClock } from "../support/clocks.js";
import { BACKENDS } from "../support/world.js";
import { inThread, startDesk, team, tracesOf } from "./support.js";

const DAY_MS = 86_400_000;

/** SQLite's log keeps copies for a while, and expiring does not clear those as erasing does. */
const storedWith = async (word, bot) => (await tracesOf(word, bot)).filter((place) => !place.startsWith("natter."));

async function restartAfter(days, bot) {
  await bot.stop();
  shiftStoreClock(days * DAY_MS);
  await bot.restart();
}

describe.each(BACKENDS)("retention on %s", (backend) => {
  test("expires old messages, files and threads, and keeps newer ones, settings and notes", async () => {
    const bot = await startDesk({ backend, config: { retention: { days: 7 } } });
    await bot.say("ann", "/think high");
    bot.model.script.push({ call: "write", input: { path: "MEMORY.md", content: "NOTEDWORD" } });
    await bot.say("ann", "OLDERWORD", { attachments: [{ ref: "OLDERWORD", name: "a.txt" }] });
    for (const where of [team, inThread("1")]) await bot.say("bob", "OLDERWORD", where);
    await (await bot.join()).say("OLDERWORD");
    await restartAfter(5, bot);
    await bot.say("ann", "NEWERWORD");
    expect(bot.lastRequest()).toContain("OLDERWORD");

    await restartAfter(3, bot);
    await expect.poll(() => storedWith("OLDERWORD", bot)).toEqual([]);
    expect((await bot.call("sessions.list", { search: "team" })).sessions).toHaveLength(1);
    expect((await bot.say("ann", "and now?")).text).toBe("re and now?");
    expect(bot.lastRequest()).toMatch(/NOTEDWORD.*NEWERWORD.*"high"/);
    expect((await bot.say("bob", "anew", team)).text).toBe("re anew");
  });

  test("takes the names off old spend, and keeps its totals", async () => {
    const bot = await startDesk({ backend, config: { retention: { days: 7 } } });
    await bot.say("ann", "hello");
    await bot.say("ann", "hello", team);
    await bot.say("bob", "hello", { conversation: { id: "managers", kind: "group" } });
    await restartAfter(70, bot);
    const rows = async () => (await bot.call("usage.cost", { by: ["sender", "group"], days: 90 })).rows;
    await expect.poll(rows).toMatchObject([
      { sender: "erased", group: "none", total: 110 },
      { sender: "erased", group: "unknown", total: 220 },
    ]);
  });
});

test("nothing expires by default", async () => {
  const bot = await startDesk();
  await bot.say("ann", "OLDERWORD");
  await restartAfter(1000, bot);
  await bot.say("ann", "and now?");
  expect(bot.lastRequest()).toContain("OLDERWORD");
});
