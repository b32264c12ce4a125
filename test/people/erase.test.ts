import { existsSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, test } from "vitest";
import { finishErasures } from "../../src/chat/people/erase.js";
import { newErasure, putErasure } from "../../src/state/people/erasures.js";
import { databaseFile } from "../../src/storage/embedded/files.js";
import { READER } from "../gateway/support.js";
import { backUp } from "../state/back-up.js";
import { spawnIn } from "../support/cli.js";
import { shiftStoreClock } from "../support/clocks.js";
import { BACKENDS, merge } from "../support/world.js";
import { sessionOf, startDesk, TEAM_SESSION, team, tracesOf } from "./support.js";

const HOUR_MS = 3_600_000;

describe.each(BACKENDS)("on %s", (backend) => {
  test("somebody else's running turn is answered once, without the erased words", async () => {
    const bot = await startDesk({ backend });
    await bot.say("ann", "SECRETWORD", team);
    await bot.hold("bob", "first", team);
    await bot.send("ann", "SECRETWORD again", team);
    await bot.send("bob", "second", team);

    await bot.erase("ann");
    await bot.say("bob", "third", team);
    expect(bot.sent.slice(1).map(({ text }) => text)).toEqual(["re first", "re second", "re third"]);
    expect(bot.lastRequest()).not.toContain("SECRETWORD");
  });

  test("a summary that drew on them is made again from what remains", async () => {
    const bot = await startDesk({ backend });
    const long = "and so on ".repeat(300);
    for (const [who, word] of Object.entries({ ann: "SECRETWORD", bob: "PUBLICWORD" })) {
      await bot.say(who, `${word} ${long}\nthat is all`, team);
    }
    const summarized = async () => {
      for (const text of ["more", "and more"]) await bot.say("bob", `${long}\n${text}`, team);
      await bot.say("bob", "/compact", team);
      await bot.say("bob", "well?", team);
      return /Summary: [A-Z ]*/.exec(bot.lastRequest())[0];
    };
    expect(await summarized()).toMatch(/SECRETWORD PUBLICWORD/);

    await bot.erase("ann");
    expect(await summarized()).toContain("PUBLICWORD");
    expect(bot.lastRequest()).not.toContain("SECRETWORD");
  });

  test("a spent budget stays spent, and the totals stay without the name", async () => {
    const bot = await startDesk({ backend, config: { budgets: { sender: { daily: { tokens: 50_000 } } } } });
    bot.model.script.push({ text: "Dear.", usage: { input: 60_000 } });
    await bot.say("ann", "hello");
    await bot.erase("ann");

    expect((await bot.say("ann", "again")).text).toMatch(/budget|limit/i);
    expect(bot.model.requests).toHaveLength(1);
    expect((await bot.call("usage.cost", { by: ["sender"] })).rows).toMatchObject([
      { sender: "erased", total: 60_010 },
    ]);
  });

  test("an erasure that a crash broke off is finished at the next start, and later leaves only what must stay", async () => {
    const bot = await startDesk({ backend });
    await bot.say("ann", "SECRETWORD");
    await bot.say("ann", "SECRETWORD", team);
    await bot.stop();
    await bot.store.commit({ changes: putErasure(newErasure({ person: "desk:ann" })) });
    await bot.restart();
    await expect.poll(() => tracesOf("SECRETWORD", bot)).toEqual([]);

    await bot.stop();
    shiftStoreClock(2 * HOUR_MS);
    await bot.restart();
    await expect.poll(() => bot.store.members("erasures")).toEqual([]);
    const naming = (await backUp(bot)).filter((item) => /\bann\b|%3Aann/.test(JSON.stringify(item)));
    const kinds = new Set(naming.map(({ key }) => key.split(":")[0]));
    expect([...kinds].sort()).toEqual(["cursor", "cursors", "meter", "seen"]);
  });

  test("an erasure that dies at one commit after another still takes everything, and moves spend once", async () => {
    const bot = await startDesk({ backend });
    for (const where of [{}, team]) {
      await bot.say("ann", "SECRETWORD", { ...where, attachments: [{ ref: "SECRETWORD", name: "a.txt" }] });
    }
    await bot.send("ann", "SECRETWORD", { ...team, addressed: false });
    await bot.say("bob", "hello", team);
    await bot.stop();
    const { store, stateDir } = bot;
    await store.commit({ changes: putErasure(newErasure({ person: "desk:ann" })) });

    const commit = store.commit.bind(store);
    const quiet = { queue: { wake() {} }, broadcast: { publish() {} }, log: { info() {} } };
    const parts = { ...quiet, store, stateDir, agents: { byId: new Map() }, accounts: [], timeZone: "UTC" };
    let deaths = 0;
    for (let isDone = false; !isDone; deaths += 1) {
      let left = deaths;
      store.commit = async (batch) => {
        const isLease = batch.changes[0]?.record?.startsWith("lease:");
        if (!isLease && left-- <= 0) throw new Error("Killed.");
        return commit(batch);
      };
      await finishErasures(parts, new AbortController().signal).then(
        () => (isDone = true),
        ({ message }) => expect(message).toBe("Killed."),
      );
    }
    expect(deaths).toBeGreaterThan(5);
    expect(await tracesOf("SECRETWORD", bot)).toEqual([]);
    await bot.restart();
    const { rows } = await bot.call("usage.cost", { by: ["sender"] });
    expect(rows.map(({ sender, calls }) => `${sender} ${calls}`)).toEqual(["desk:bob 1", "erased 2"]);
  });

  test("an erasure whose process is killed halfway is finished by the next", async () => {
    const bot = await startDesk({ backend });
    await bot.say("ann", "SECRETWORD", team);
    await bot.say("ann", "SECRETWORD", { attachments: [{ ref: "SECRETWORD", name: "a.txt" }] });
    await bot.say("bob", "PUBLICWORD", team);
    await bot.stop();
    const config = merge(bot.config, { agents: { defaults: { model: "mock/smart" } } });
    const env = { NODE_OPTIONS: `--import ${new URL("die-at-removal.mjs", import.meta.url)}` };
    const { child, ended } = spawnIn({ ...bot, config }, ["people", "erase", "desk:ann", "--yes"], { env });
    await ended;
    expect(child.signalCode).toBe("SIGKILL");
    const left = (await tracesOf("SECRETWORD", bot)).map((place) => place.split(/[:/]/)[0]);
    expect(left).toContain("spaces");
    expect(left).not.toContain("transcript");

    await bot.restart();
    await expect.poll(() => tracesOf("SECRETWORD", bot), { interval: 500 }).toEqual([]);
    await bot.say("bob", "well?", team);
    expect(bot.lastRequest()).toContain("PUBLICWORD");
  });

  test("a session can be deleted in mid-turn, and the others stay", async () => {
    const bot = await startDesk({ backend });
    await bot.say("ann", "PUBLICWORD", team);
    await bot.say("ann", "look", { attachments: [{ ref: "SECRETWORD", name: "a.txt" }] });
    (await bot.hold("ann", "SECRETWORD").finally(() => bot.call("sessions.delete", { key: sessionOf("ann") })))();

    expect(await tracesOf("SECRETWORD", bot)).toEqual([]);
    expect((await bot.call("sessions.list", {})).sessions.map(({ key }) => key)).toEqual([TEAM_SESSION]);
    await expect(bot.call("sessions.delete", { key: sessionOf("ann") })).rejects.toThrow("There is no session");
    expect((await bot.say("ann", "anew")).text).toBe("re anew");
  });
});

describe("stray copies leave a large SQLite file", () => {
  async function startWithStrayCopy() {
    const bot = await startDesk();
    await bot.say("ann", "SECRETWORD");
    await bot.stop();
    // Which pages SQLite rearranges is a matter of chance, so the stray copy is made by deleting without overwriting.
    const db = new DatabaseSync(databaseFile(bot.stateDir));
    db.exec(`PRAGMA secure_delete = OFF; CREATE TABLE filler (value);
      INSERT INTO filler VALUES ('a STRAYWORD and more'), (zeroblob(17 << 20)); DELETE FROM filler WHERE rowid = 1`);
    db.close();
    expect(await tracesOf("STRAYWORD", bot)).toContain("natter.db");
    return bot;
  }

  test("soon after the erasure, while the bot runs", async () => {
    const bot = await startWithStrayCopy();
    await bot.restart();
    await bot.erase("ann");
    expect(await tracesOf("SECRETWORD", bot)).toEqual([]);
    await expect.poll(() => tracesOf("STRAYWORD", bot), { interval: 1000 }).toEqual([]);
  });

  test("before the command ends, when no bot runs", async () => {
    const bot = await startWithStrayCopy();
    const config = merge(bot.config, { agents: { defaults: { model: "mock/smart" } } });
    await spawnIn({ ...bot, config }, ["people", "erase", "desk:ann", "--yes"]).ended;
    expect(await tracesOf("STRAYWORD", bot)).toEqual([]);
  });

  test("at the last pass, after a crash", async () => {
    const bot = await startWithStrayCopy();
    const erasure = { ...newErasure({ person: "desk:cy" }), lastPassAtMs: 1 };
    await bot.store.commit({ changes: putErasure(erasure) });
    await bot.restart();
    await expect.poll(() => bot.store.members("erasures")).toEqual([]);
    expect(await tracesOf("STRAYWORD", bot)).toEqual([]);
  });
});

test("what others quoted, and what lies in a workspace, stays and is listed", async () => {
  const bot = await startDesk({ config: { commands: { ownerAllowFrom: ["desk:ann"] } } });
  await bot.say("ann", "look", { attachments: [{ ref: "plums", name: "a.txt" }] });
  await bot.say("bob", "is this so?", { ...team, quote: { text: "QUOTEDWORD", senderId: "ann" } });

  const { review } = await bot.erase("ann");
  expect(review).toEqual([
    { kind: "conversation", session: TEAM_SESSION, quotes: [0] },
    { kind: "file", path: expect.stringMatching(/inbox.a-\w+\.txt$/) },
    ...review.filter(({ kind }) => kind === "group_notes"),
    { kind: "workspace", path: bot.workspace },
  ]);
  expect(existsSync(review[1].path)).toBe(true);
  expect(await bot.call("people.get", { person: "desk:ann" })).toMatchObject({ ownSessions: [], review });
});

test("catching up brings back nothing from before the erasure", async () => {
  const bot = await startDesk();
  await bot.say("bob", "hello", team);
  const sentAtMs = Date.now();
  await bot.erase("ann");
  bot.missed.push(
    bot.message("ann", "SECRETWORD", { ...team, sentAtMs }),
    bot.message("ann", "SECRETWORD aside", { ...team, sentAtMs, addressed: false }),
    bot.message("ann", "said since", { ...team, sentAtMs: Date.now() + 1 }),
  );
  await bot.restart();
  await expect.poll(() => bot.sent.at(-1).text).toBe("re said since");
  expect(await tracesOf("SECRETWORD", bot)).toEqual([]);
});

test("a web chat is erased with its uploads, and can be used again", async () => {
  const bot = await startDesk();
  const web = await bot.join();
  await web.say("SECRETWORD", { attachments: [{ name: "a.txt", data: btoa("plums") }] });
  await web.call("people.erase", { person: "web:owner" });

  expect([await tracesOf("SECRETWORD", bot), await tracesOf(btoa("plums"), bot)]).toEqual([[], []]);
  expect((await web.say("anew")).markdown).toBe("re anew");
});

test("erasing lifts no ban", async () => {
  const bot = await startDesk();
  await bot.say("ann", "hello");
  await bot.call("bans.add", { person: "desk:ann" });
  await bot.erase("ann");
  await bot.say("ann", "again");
  expect([bot.sent.length, (await bot.call("bans.list", {})).bans.length]).toEqual([1, 1]);
});

test("only an admin exports or erases", async () => {
  const reader = await (await startDesk()).join({ token: READER });
  for (const method of ["people.erase", "people.export"]) {
    await expect(reader.call(method, { person: "desk:ann" })).rejects.toThrow("operator.admin");
  }
});

describe("/forget", () => {
  test("erases a guest once they confirm, and not again within the hour", async () => {
    const bot = await startDesk();
    await bot.say("gus", "SECRETWORD", team);
    const [confirmation] = /\/forget \w+/.exec((await bot.say("gus", "/forget", team)).text);
    expect(await tracesOf("SECRETWORD", bot)).not.toEqual([]);

    await bot.send("gus", confirmation, team);
    await expect.poll(() => bot.sent.at(-1).text).toContain("Your data is erased.");
    expect(await tracesOf("SECRETWORD", bot)).toEqual([]);
    expect((await bot.say("gus", confirmation, team)).text).toContain("less than an hour ago");
  });

  test("takes neither somebody else's confirmation nor an old one", async () => {
    const bot = await startDesk();
    const [confirmation] = /\/forget \w+/.exec((await bot.say("ann", "/forget", team)).text);
    await bot.say("bob", confirmation, team);
    shiftStoreClock(HOUR_MS);
    await bot.say("ann", confirmation, team);

    expect(bot.sent.map(({ text }) => text)).toEqual(Array(3).fill(expect.stringContaining("To go ahead")));
    expect(await bot.store.members("erasures")).toEqual([]);
  });
});
