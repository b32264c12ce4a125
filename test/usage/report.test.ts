import { expect, test } from "vitest";
import { makeUsage, spendOf } from "../../src/core/provider/usage.js";
import { toCsv } from "../../src/server/admin/usage-csv.js";
import { bookCalls } from "../../src/state/usage/ledger.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { createWorld, MEMBER } from "../support/world.js";
import { storeOf } from "./support.js";

const call = (model, input, nanoUsd) => ({
  model,
  usage: { ...makeUsage({ input, output: 10 }), cost: nanoUsd && { nanoUsd } },
});

test("natter usage splits the ledger, as a table, JSON and CSV", async () => {
  const world = await createWorld();
  const store = await storeOf(world);
  const book = (date, sender, cause, calls) =>
    store.commit({ changes: bookCalls(calls, { session: "s", agent: "main", date, sender, cause }) });
  await book("2030-01-29", "desk:ann", "chat", [call("a/big", 9, 9)]);
  await book("2030-01-30", "desk:ann", "chat", [call("a/big", 1000, 1e8), call("a/big", 2000, 2e8)]);
  await book("2030-01-31", "desk:bob", "job", [call("b/free", 90), { model: "a/big", cause: "compaction" }]);
  const run = (...flags) => spawnIn(world, ["usage", "--until", "2030-01-31", "--days", "2", ...flags]).ended;

  const [table, json, csv, bad, none] = await Promise.all([
    run(),
    run("--by", "agent,model", "--sender", "desk:ann", "--json"),
    run("--by", "sender,cause", "--csv"),
    run("--by", "modle", "--days", "0", "--until", "2030-02-30"),
    run("--sender", "desk:eve"),
  ]);
  expect(table.stdout.split("\n")).toEqual([
    "Usage from 2030-01-30 to 2030-01-31 (UTC)",
    "Day         Calls             In          Out  Cache read  Cache write         Tokens            Cost",
    "2030-01-30      2             3k           20           0            0             3k           $0.30",
    "2030-01-31      2    at least 90  at least 10  at least 0   at least 0   at least 100         unknown",
    "Total           4  at least 3.1k  at least 30  at least 0   at least 0  at least 3.1k  at least $0.30",
    "Calls of unknown usage, missing from the tokens: 1",
    "Calls of unknown cost: 2",
    "",
  ]);
  expect(JSON.parse(json.stdout).rows).toMatchObject([{ agent: "main", model: "a/big", total: 3020, nanoUsd: 3e8 }]);
  expect(csv.stdout.split("\r\n").slice(1)).toEqual([
    "desk:ann,chat,2,3000,20,0,0,3020,0.300000000,0,0",
    "desk:bob,compaction,1,,,,,,,1,1",
    "desk:bob,job,1,90,10,0,0,100,,0,1",
    "",
  ]);
  expect(bad).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^--by .*"model"\?\n--days .*\n--until must be a date/),
  });
  expect(none.stdout).toBe("No model calls from 2030-01-30 to 2030-01-31 (UTC).\n");
});

test.each([
  ["=1+1", "'=1+1"],
  ["\t@SUM(A1)", "' @SUM(A1)"],
  ["-2\r\n+3", "'-2 +3"],
  ['say "hi", ok', '"say ""hi"", ok"'],
  ["x;=1", `"x;'=1"`],
  ["mock/gpt-5", "mock/gpt-5"],
])("in CSV, the label %j stays text", (model, cell) => {
  const [, row] = toCsv({ by: ["model"], rows: [{ model, ...spendOf([{ model }]) }] }).split("\r\n");
  expect(row).toBe(`${cell},1,,,,,,,1,1`);
});

test("in a group, /usage cost shows only the sender's part of the session", async () => {
  const chat = await startBot({ config: { channels: { telegram: { groups: { "-5": { requireMention: false } } } } } });
  const group = { chat: { id: -5, type: "supergroup" } };
  await chat.say("hi", group);
  await chat.say("hi", { ...group, from: MEMBER });
  expect((await chat.say("/usage cost", group))[0]).toMatch(/^💵 Your spend\nThis session: \$0.0087 .* 1 call\n/);
});
