import { randomUUID } from "node:crypto";
import { defineChannel } from "natter";
import { expect, test } from "vitest";
import { renderPlainText } from "../../src/base/markdown/rich-text.js";
import { startGateway } from "../gateway/support.js";
import { spawnIn } from "../support/cli.js";
import { storeOf } from "../usage/support.js";

const conversation = { id: "team", kind: "group" };

async function startTeam() {
  const sent = [];
  let context;
  const channel = defineChannel({
    id: "desk",
    settings: { allowFrom: ["annika"], groups: { team: { allowFrom: ["bertil"] } }, pacing: false },
    format: { maxLength: 4000, render: renderPlainText },
    start: (given) => void (context = given),
    send: async ({ text }) => ({ messageId: String(sent.push(text)) }),
  });
  const bot = await startGateway({ channels: [channel] });
  const web = await bot.join();
  return {
    bot,
    web,
    async ask(text) {
      const message = { id: randomUUID(), conversation, sender: { id: "annika" }, text, addressed: true };
      await (await context.receive(message)).settled();
      return String(sent.length);
    },
    rate: (id, messageId, rating, isRemoved) =>
      context.rate({ conversation, messageId, sender: { id }, rating, isRemoved }),
    report: (query = {}) => web.call("feedback.report", query),
  };
}

test("a rating shows on its own answer, and each person has one that they can change or take back", async () => {
  const { bot, web, ask, rate, report } = await startTeam();
  bot.model.script.push({ text: "First." }, { text: "Second." });
  const [first, second] = [await ask("one"), await ask("two")];
  await Promise.all([rate("annika", first, "up"), rate("annika", first, "down"), rate("annika", first, "up", true)]);
  await rate("bertil", second, "up");
  await rate("annika", second, "up");
  await rate("annika", second, "up", true);

  const { total, rows, latest } = await report({ rating: "down" });
  expect([total, rows, latest]).toMatchObject([{ up: 1, down: 1 }, [{ up: 1, down: 1 }], [{ person: "desk:annika" }]]);
  const { entries } = await web.call("sessions.transcript", { key: latest[0].session });
  expect(entries.filter(({ ratings }) => ratings)).toMatchObject([
    { text: "First.", ratings: [{ person: "desk:annika", rating: "down" }] },
    { text: "Second.", ratings: [{ person: "desk:bertil", rating: "up" }] },
  ]);
});

test("natter feedback counts ratings, and its second line leads to the answer", async () => {
  const { bot, ask, rate } = await startTeam();
  bot.model.script.push({ text: "First." });
  await rate("annika", await ask("one"), "down");
  await ask("two");
  await bot.stop();

  const { stdout } = await spawnIn(bot, ["feedback", "--days", "7"]).ended;
  expect(stdout).toMatch(/Total +0 +1\n/);
  const [, where] = /thumbs down from desk:annika\n +(.+)/.exec(stdout);
  const shown = await spawnIn(bot, ["sessions", "show", ...where.split(" ")]).ended;
  expect(shown.stdout).toMatch(/\(thumbs down from desk:annika\): First\.\n$/);
});

test("only answers are rated, and only by those who may chat there", async () => {
  const { ask, rate, report } = await startTeam();
  await rate("carl", await ask("one"), "down");
  await rate("annika", await ask("/status"), "down");
  await rate("annika", "no such message", "down");
  expect((await report()).total).toEqual({ up: 0, down: 0 });
});

test("ratings go with their person, even one who never wrote, and with their session", async () => {
  const { bot, web, ask, rate, report } = await startTeam();
  const answer = await ask("one");
  await rate("annika", answer, "up");
  await rate("bertil", answer, "down");

  await web.call("people.erase", { person: "desk:bertil" });
  const { latest } = await report();
  expect(latest).toMatchObject([{ person: "desk:annika" }]);
  expect(await (await storeOf(bot)).members("rated-by:desk%3Abertil")).toEqual([]);

  await web.call("sessions.delete", { key: latest[0].session });
  await rate("annika", answer, "up");
  expect((await report()).latest).toEqual([]);
});

test("in the web chat, an answer is rated by its number, and nothing else is", async () => {
  const { bot, web, report } = await startTeam();
  bot.model.script.push({ text: "First." });
  await web.call("chat.send", { message: "one", idempotencyKey: "1" });
  await web.call("chat.wait", {});
  const ratings = async () => (await web.call("chat.history", {})).messages.map(({ rating }) => rating);

  await web.call("chat.rate", { seq: 2, rating: "down" });
  expect(await ratings()).toEqual([undefined, "down"]);
  const { entries } = await web.call("sessions.transcript", { key: (await report()).latest[0].session });
  expect(entries.filter(({ ratings }) => ratings)).toMatchObject([{ text: "First.", ratings: [{ rating: "down" }] }]);

  for (const where of [{ seq: 1 }, { seq: 3 }, { chat: "other", seq: 2 }])
    await expect(web.call("chat.rate", { ...where, rating: "up" })).rejects.toMatchObject({ code: "no_such_answer" });
  await web.call("chat.rate", { seq: 2, rating: null });
  expect(await ratings()).toEqual([undefined, undefined]);
});
