import { defineTool } from "natter";
import { expect, test } from "vitest";
import { z } from "zod";
import { inert } from "../../channels/slack/streams.js";
import { feedbackReport } from "../../src/state/feedback/report.js";
import { latch, never } from "../support/scratch.js";
import { storeOf } from "../usage/support.js";
import { startSlackBot } from "./slack-bot.js";
import { ids } from "./slack-platform.js";

const settings = { streaming: { mode: "partial" } };

/** The owner asks in a channel. Resolves once the first words show. */
async function startAnswer(options, rest) {
  const bot = await startSlackBot({ settings, ...options });
  bot.model.script.push({ text: ["Ask <!channel>", ...rest] });
  const { ts } = await bot.ask("C1", "<@UBOT> Who knows?");
  const called = (name) => bot.fake.calls.filter(({ method }) => method === name).length;
  return { ...bot, ts, called, session: () => bot.fake.streams.sessions.get(ts) };
}

test("an answer streams in a titled session, pings nobody, and ends as the same message in its final form", async () => {
  const [more, end] = [latch(), latch()];
  const { fake, ts, shown, session, called } = await startAnswer({}, [more, " or **me**", end, "."]);
  expect(session()).toEqual({ status: "processing", title: "Who knows?" });
  more.open();
  await expect.poll(() => shown("C1")[0][0]).toContain("or **me**");
  expect([fake.streams.open.size, fake.shown("C1")[0].view.pings]).toEqual([1, false]);

  end.open();
  await expect.poll(() => [shown("C1"), session().status]).toEqual([[["Ask <!channel> or me.", ts]], "active"]);
  expect([fake.streams.open.size, called("reactions.add")]).toEqual([0, 0]);
});

test("the Stop button stops the turn and ends the status", async () => {
  const { fake, ts, shown, session } = await startAnswer({}, [never()]);
  await fake.stop(ids.owner, "C1", ts);
  await expect
    .poll(() => [shown("C1").at(-1), session().status])
    .toEqual([[expect.stringMatching(/Stopped/), ts], "active"]);
});

test("the end of the status is sent again if Slack fails to take it", async () => {
  const { fake, model, shown } = await startSlackBot({ settings: { streaming: { mode: "off" } } });
  const end = latch();
  model.script.push({ after: end, text: "Done." });
  const { ts } = fake.say(ids.owner, "C1", "<@UBOT> Who knows?");
  const status = () => fake.streams.sessions.get(ts)?.status;
  await expect.poll(status).toBe("processing");

  const failure = { method: "agents.sessions.setStatus", error: "service_unavailable", times: 2 };
  fake.failures.push(failure);
  end.open();
  await expect.poll(() => [shown("C1"), failure.times, status()]).toEqual([[["Done.", ts]], 0, "active"]);
});

test("an answer arrives whole though Slack has closed its stream", async () => {
  const end = latch();
  const { fake, ts, shown } = await startAnswer({}, [end, " later."]);
  fake.streams.open.clear();
  end.open();
  await expect.poll(() => shown("C1")).toEqual([["Ask <!channel> later.", ts]]);
});

test("an answer that Slack has no stream left for is a message that is edited", async () => {
  const end = latch();
  const prepare = (fake) =>
    fake.failures.push({ method: "chat.startStream", error: "ratelimited", status: 429, retryAfter: 3600 });
  const { ts, shown, called } = await startAnswer({ prepare }, [end, " later."]);
  end.open();
  await expect.poll(() => shown("C1")).toEqual([["Ask <!channel> later.", ts]]);
  expect(called("chat.startStream")).toBe(1);
});

test.each([
  ["is no agent", (fake) => (fake.installation.scopes = fake.installation.scopes.slice(0, -2))],
  [
    "is refused a session",
    (fake) => fake.failures.push({ method: "agents.sessions.setStatus", error: "feature_disabled" }),
  ],
])("an app that %s reacts and edits, without a warning", async (_, prepare) => {
  const end = latch();
  const { ts, shown, called, logged } = await startAnswer({ prepare }, [end, " later."]);
  end.open();
  await expect.poll(() => shown("C1")).toEqual([["Ask <!channel> later.", ts]]);
  expect([called("chat.startStream"), called("reactions.add"), logged("warn")]).toEqual([0, 1, []]);
});

test("a running tool is a task card, which goes when the answer comes", async () => {
  const done = latch();
  const tools = [
    defineTool({ name: "dig", description: "Digs.", input: z.object({}), run: () => done.then(() => "ok") }),
  ];
  const { fake, model, shown } = await startSlackBot({ settings: { ...settings, threadPerQuestion: true }, tools });
  model.script.push({ calls: [{ name: "dig", input: {} }] }, { text: "Dug." });
  const { ts } = fake.say(ids.owner, "D1", "Dig.");
  const cards = () => [...fake.streams.open.values()].flatMap((cards) => [...cards.values()]);
  await expect.poll(cards).toMatchObject([{ title: expect.stringMatching(/dig/i), status: "in_progress" }]);
  done.open();
  await expect.poll(() => shown("D1")).toEqual([["Dug.", ts]]);
});

test("what a stream is sent holds no mention or address, and only grows as the text does", () => {
  const text = "<@U1> @here &lt;!here> ![a](https://x.test/a) see evil.test, x\\.test";
  expect(inert(text)).not.toMatch(/<[@!]|@\w|&lt|\]\(|:\/\/|\.test/);
  for (let end = 0; end < text.length; end += 1) expect(inert(text).startsWith(inert(text.slice(0, end)))).toBe(true);
});

test("a table is a table block between its paragraphs, and code if Slack refuses that", async () => {
  const { fake, model, ask } = await startSlackBot();
  const text = "**Prices**\n\n| Fruit | Cost |\n| --- | --: |\n| Fig | |\n\nThat is _all_.";
  model.script.push({ text }, { text });
  expect((await ask("D1", "one")).reply).toBe("Prices\nFruit | Cost\nFig |  \nThat is all.");
  expect(fake.shown("D1")[0].view.blocks.map(({ type }) => type)).toEqual(["rich_text", "table", "rich_text"]);

  fake.failures.push({ error: "invalid_blocks" });
  await ask("D1", "two");
  expect(fake.shown("D1")[1].view.blocks[0].elements[1].type).toBe("rich_text_preformatted");
});

test("a thumb on an answer in a thread is feedback", async () => {
  const { fake, ask, world } = await startSlackBot();
  const store = await storeOf(world);
  const total = async () => (await feedbackReport(store, { days: 1, limit: 1 })).total;
  const { ts } = await ask("C1", "<@UBOT> hello");
  await ask("C1", "!status", { thread_ts: ts });
  await fake.react(ids.guest, fake.shown("C1")[0], "-1::skin-tone-3");
  expect(await total()).toEqual({ up: 0, down: 1 });
  await fake.react(ids.guest, fake.shown("C1")[0], "-1::skin-tone-3", "reaction_removed");
  expect(await total()).toEqual({ up: 0, down: 0 });
});
