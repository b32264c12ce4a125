import { expect, test } from "vitest";
import { feedbackReport } from "../../src/state/feedback/report.js";
import { storeOf } from "../usage/support.js";
import { dataOf, startBot } from "./support.js";

/** Person 1 has been given an answer. */
async function startAnswered(id, how) {
  const { fake, bot, ask } = await startBot(id);
  const [answer] = await ask(1, "hello", how);
  async function ratings() {
    const { latest } = await feedbackReport(await storeOf(dataOf(bot)), { days: 1, limit: 10 });
    return latest.map(({ rating }) => rating);
  }
  /** Resolves with all the ratings that there are afterwards. */
  const react = (...how) => fake.react(1, answer, ...how).then(ratings);
  return { bot, react };
}

test("on WhatsApp, a thumb is taken back by removing it or by any other emoji", async () => {
  const { react } = await startAnswered("whatsapp");
  expect([await react("👍🏽"), await react("👎"), await react("")]).toEqual([["up"], ["down"], []]);
  expect([await react("👍"), await react("❤️")]).toEqual([["up"], []]);
});

test.each([
  ["a personal chat", {}],
  ["a channel's thread", { inGroup: true, mention: true, thread: "77" }],
])("on Teams, thumbs are recorded in %s", async (_, how) => {
  const { react } = await startAnswered("teams", how);
  expect([await react("like"), await react("heart"), await react("no-tone2")]).toEqual([["up"], ["up"], ["down"]]);
  expect([await react("like", "reactionsRemoved"), await react("no-tone2", "reactionsRemoved")]).toEqual([
    ["down"],
    [],
  ]);
});

test("any other adapter's thumbs are recorded", async () => {
  const { react } = await startAnswered("telegram");
  expect([await react([], ["👍"]), await react(["👍"], ["👎"]), await react(["👎"], ["🔥"])]).toEqual([
    ["up"],
    ["down"],
    [],
  ]);
});

test("an answer can be rated for 30 days", async () => {
  const { bot, react } = await startAnswered("whatsapp");
  await bot.restart({ downFor: "29d" });
  expect(await react("👍")).toEqual(["up"]);
  await bot.restart({ downFor: "2d" });
  expect(await react("👎")).toEqual([]);
});
