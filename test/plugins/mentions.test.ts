import { defineTool } from "natter";
import { scriptedModel, testBot } from "natter/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { discord } from "../../channels/discord/index.js";
import { slack } from "../../channels/slack/index.js";
import { withoutPings } from "../../channels/telegram/pings.js";
import { format } from "../../channels/telegram/render.js";
import { layOut } from "../../src/chat/outbox/layout.js";
import { start as startDiscord } from "../channels/discord-platform.js";
import { start as startSlack } from "../channels/slack-platform.js";
import { startBot } from "../support/bot.js";

const pager = (people, text = "Ticket 7 needs you.") =>
  defineTool({ name: "page", description: "Pages.", input: z.object({}), run: (_, it) => it.mention(people, text) });

test.each([
  ["discord", discord, startDiscord],
  ["slack", slack, startSlack],
])("on %s a tool pings whom it names, and the model cannot", async (id, create, start) => {
  const platform = await start();
  onTestFinished(() => platform.close());
  const { owner, member, group } = platform.ids;
  await using chat = await testBot({
    model: scriptedModel([{ call: "page" }, { text: `Paged <@${member}>.` }]),
    tools: [pager({ person: `${id}:${member}`, name: "Dana" })],
    channels: [create({ ...platform.settings, allowFrom: [owner], groups: { [group]: {} }, pacing: false })],
  });

  platform.say("owner", "page Dana", { inGroup: true, mention: true });
  await expect.poll(() => platform.shown("group").at(-1)?.text).toContain("Paged");
  await chat.settle();
  expect(platform.shown("group")).toMatchObject([
    { text: expect.stringContaining("Ticket 7 needs you."), pings: true },
    { pings: false },
  ]);
  expect(platform.refusals()).toEqual([]);
});

test("on Telegram a tool pings whom it names, and no other text does", async () => {
  const people = [
    { person: "telegram:2", name: "<Dana>" },
    { person: "slack:U1", name: "Sam" },
  ];
  const bot = await startBot({ tools: [pager(people, "Ask @mallory")] });
  bot.model.script.push({ calls: [{ name: "page", input: {} }] }, { text: "Hi @dana_k, [you](tg://user?id=2)" });
  await bot.say("page");

  expect(bot.telegram.chat(1).map(({ params }) => params.text)).toEqual([
    '<a href="tg://user?id=2">&lt;Dana&gt;</a> Sam Ask <code>@mallory</code>',
    "Hi <code>@dana_k</code>, [you](tg://user?id=2)",
  ]);
});

describe("a username on Telegram", () => {
  const render = (reply) => layOut(reply, format).map(format.render);

  test.each([
    ["**@dana**", "<b><code>@dana</code></b>"],
    ["@**dana**", "<code>@</code><b>dana</b>"],
    ["&#64;dana", "<code>@dana</code>"],
    ["`@dana`", "<code>@dana</code>"],
    ["[@dana](https://a.example)", '<a href="https://a.example">＠dana</a>'],
    ["https://a.example/@dana", "https://a.example/@dana"],
  ])("in %s", (markdown, html) => expect(render({ markdown })).toEqual([html]));

  test("is not looked for in an address", () => {
    const text = "Write to dana@example.com or see https://example.com/@dana";
    expect(render({ text })).toEqual([text]);
  });

  test("is found behind what only looks like an address", () => {
    expect(render({ text: "https://a.-/@dana" })).toEqual(["https://a.-/<code>@dana</code>"]);
  });

  test("stays within the styles that Telegram keeps", () => {
    const counts = render({ markdown: "@dana ".repeat(250) }).map((html) => html.split("<code>").length - 1);
    expect(Math.max(...counts)).toBeLessThanOrEqual(100);
    expect(counts.reduce((sum, count) => sum + count)).toBe(250);
  });

  test("is defused in text with no markup too", () => expect(withoutPings("a@b.c, @dana")).toBe("a@b.c, ＠dana"));
});

test.each([
  ["owner", [{ text: "Dana Ticket 7 needs you.", mentions: ["dana"] }]],
  ["none", []],
])("a silent heartbeat with the target %s mentions only where it may deliver", async (target, sent) => {
  const model = scriptedModel([{ call: "page" }, { text: "HEARTBEAT_OK" }]);
  await using chat = await testBot({
    model,
    tools: [pager({ person: "test:dana", name: "Dana" })],
    files: { "HEARTBEAT.md": "- Check the queue" },
    config: { agents: { defaults: { heartbeat: { every: "1h", target } } } },
  });
  await chat.advance("1h");
  expect(model.requests).toHaveLength(2);
  expect(chat.sent).toMatchObject(sent);
});
