import { defineDirective, defineTool } from "natter";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { en } from "../../src/base/texts/en.js";
import { startBot } from "../support/bot.js";
import { latch, never } from "../support/scratch.js";
import { BACKENDS, MEMBER, merge, OWNER, STRANGER } from "../support/world.js";
import { call } from "../tools/support.js";

const GROUP = { id: -1, type: "group" };
const groups = { channels: { telegram: { groups: { [GROUP.id]: { requireMention: false } } } } };
const tool = (name, more = {}) =>
  defineTool({ name, description: "For a test.", input: z.object({}), run: () => "done", ...more });

/** The latest request's history, without Natter's notes. */
const history = (chat) =>
  chat
    .lastRequest()
    .body.messages.slice(1)
    .map(({ content }) => (content ?? "").replace(/^\[.*\]\n/gm, ""));

describe.each(BACKENDS)("on %s", (backend) => {
  test("/stop keeps what had been written, in the chat and for the next turn", async () => {
    const config = merge(groups, { channels: { telegram: { streaming: { mode: "partial" } } } });
    const chat = await startBot({ backend, config, tools: [tool("look")] });
    chat.model.script.push(
      { text: "Let me look.", ...call("look") },
      { text: ["<think>hm</think>Once upon", never()] },
    );
    await chat.send("a story", { chat: GROUP });
    await expect.poll(() => chat.shown(GROUP.id)).toEqual(["Once upon"]);

    await chat.say("/stop", { chat: GROUP });
    await expect.poll(() => chat.shown(GROUP.id)).toEqual(["Stopped.", "Let me look.\n\nOnce upon\n\n⏹ Stopped here"]);
    await chat.say("go on", { chat: GROUP });
    expect(history(chat).slice(-2)).toEqual(["Once upon\n\n(The user stopped this reply.)", "go on"]);
  });

  test("/retry replaces the last answer, and /undo takes exchanges out one by one", async () => {
    const chat = await startBot({ backend });
    for (const text of ["one", "two"]) await chat.say(text);
    chat.model.script.push({ text: "better" });
    expect(await chat.say("/retry")).toEqual(["better"]);
    expect(history(chat)).toEqual(["one", "echo: one", "two"]);

    await chat.say("three");
    expect(history(chat)).toEqual(["one", "echo: one", "two", "better", "three"]);
    expect(await chat.say("/undo")).toEqual([en.session.undone("three")]);
    expect(await chat.say("/undo")).toEqual([en.session.undone("two")]);
    await chat.restart();
    await chat.say("four");
    expect(history(chat)).toEqual(["one", "echo: one", "four"]);
  });

  test("an exchange that a summary covers is undone with that summary, and an earlier summary stays", async () => {
    const chat = await startBot({ backend, config: groups });
    const say = (text, from = OWNER) => chat.say(text, { chat: GROUP, from });
    const compact = async (summary) => {
      for (const word of ["a", "b", "c"]) await say(`${word} `.repeat(200));
      chat.model.script.push({ text: summary });
      expect(await say("/compact")).toEqual([expect.stringContaining("Compacted")]);
    };
    await compact("First summary");
    await say("my secret", MEMBER);
    await compact("Second summary, with my secret");

    expect(await say("/undo", MEMBER)).toEqual([en.session.undone("my secret")]);
    await say("next");
    expect(history(chat).join()).not.toContain("secret");
    expect(history(chat)[0]).toMatch(/^First summary\n\nb b/);
    expect(history(chat)).toHaveLength(11);
  });
});

test("/stop sends nothing more if the model had only thought", async () => {
  const chat = await startBot();
  chat.model.script.push({ reasoning: "hm", text: [never()] });
  await chat.send("go");
  await chat.untilModelIsAsked();
  expect(await chat.say("/stop")).toEqual(["Stopped."]);
});

describe("/retry", () => {
  const effort = (chat) => chat.lastRequest().body.reasoning_effort;

  test("takes directives on either side, over those of the message, and stores none", async () => {
    const chat = await startBot();
    await chat.say("/think low /model deep why?");
    for (const [text, level] of [
      ["/retry", "low"],
      ["/retry /think high", "high"],
      ["/think medium /retry", "medium"],
    ]) {
      expect(await chat.say(text)).toEqual(["echo: why?"]);
      expect([chat.lastRequest().body.model, effort(chat), history(chat)]).toEqual(["deep", level, ["why?"]]);
      expect(chat.lastRequest().body.messages[1].content).toContain(`thinking ${level}]`);
    }
    await chat.say("next");
    expect(chat.lastRequest().body.model).toBe("smart");
  });

  test("keeps what came with the message, and tells the model only the new directive's instruction", async () => {
    const tone = defineDirective({ name: "tone", values: ["warm", "dry"], instruct: (value) => `Be ${value}.` });
    const chat = await startBot({ directives: [tone] });
    await chat.say("/tone warm why?", { reply_to_message: { message_id: 90, date: 1, text: "the quoted words" } });
    await chat.say("/retry /tone dry");
    const { content } = chat.lastRequest().body.messages[1];
    expect(content).toMatch(/Be dry\.\n.*\n> the quoted words\nwhy\?$/);
    expect(content).not.toContain("warm");
  });

  test("answers a message that the provider refused, and reaches behind a summary", async () => {
    const chat = await startBot();
    chat.model.script.push({ error: { status: 400 } });
    await chat.say("one");
    expect(await chat.say("/retry")).toEqual(["echo: one"]);
    expect(history(chat)).toEqual(["one"]);

    const long = "word ".repeat(35_000).trim();
    chat.model.respond = () => ({ text: "Short." });
    await chat.say(long);
    expect(await chat.say("/compact")).toEqual([expect.stringContaining("Compacted")]);
    await chat.say("/retry");
    expect(history(chat)).toEqual(["one", "echo: one", long]);
  });

  test("says why it cannot, and calls no model", async () => {
    const chat = await startBot();
    expect(await chat.say("/retry")).toEqual([en.session.nothingToRetry]);
    const release = latch();
    chat.model.script.push({ after: release, text: "first" });
    await chat.send("one");
    await chat.send("/retry");
    await expect.poll(chat.shown).toContain(en.session.retryTooSoon);
    release.open();
    await expect.poll(chat.shown).toContain("first");

    expect(await chat.say("/retry but shorter")).toEqual([en.session.retryTakesSettings]);
    expect(await chat.say("/retry /think big")).toEqual([expect.stringContaining("Unrecognized")]);
    await chat.say("/new");
    expect([await chat.say("/retry"), await chat.say("/undo")]).toEqual([
      [en.session.nothingToRetry],
      [en.session.nothingToUndo],
    ]);
    expect(chat.model.requests).toHaveLength(1);
  });
});

test("/undo names the tools that ran or were cut short, and none that lacked approval", async () => {
  const started = latch();
  const hang = tool("hang", { run: () => Promise.resolve(started.open()).then(never) });
  const chat = await startBot({ tools: [tool("charge"), tool("refund", { needsApproval: () => true }), hang] });
  const undone = (tools) => [`${en.session.undone("go")}\n${en.session.toolsRan(tools)}`];

  for (const answer of ["/deny", "/stop"]) {
    chat.model.script.push(call("charge"), call("refund"));
    await chat.say("go");
    await chat.say(answer);
    expect(await chat.say("/undo")).toEqual(undone("charge"));
  }
  chat.model.script.push(call("hang"));
  await chat.send("go");
  await started;
  await chat.say("/stop");
  expect(await chat.say("/undo")).toEqual(undone("hang"));
  await chat.say("next");
  expect(history(chat)).toEqual(["next"]);
});

test("in a group both act on one's own message, a guest's too", async () => {
  const chat = await startBot({ config: groups });
  const say = (text, from) => chat.say(text, { chat: GROUP, from });
  await say("guest's", STRANGER);
  await say("member's", MEMBER);
  expect(await say("/undo", OWNER)).toEqual([en.session.nothingToUndo]);
  expect(await say("/retry /model deep", STRANGER)).toEqual([en.session.retryTakesSettings]);

  await say("/retry", STRANGER);
  expect(history(chat)).toEqual(["member's", "echo: member's", "guest's"]);
  await say("/undo", MEMBER);
  await say("owner's", OWNER);
  expect(history(chat)).toEqual(["guest's", "echo: guest's", "owner's"]);
});

test("a program's own directives named retry and undo replace the commands", async () => {
  const directives = ["retry", "undo"].map((name) => defineDirective({ name, values: ["on", "off"], initial: "off" }));
  const chat = await startBot({ directives });
  await chat.say("one");
  expect(await chat.say("/retry on /undo on")).toEqual([expect.stringMatching(/retry.* on.*undo.* on/is)]);
  expect(await chat.say("/undo")).toEqual([expect.stringContaining("Options: on, off")]);
  expect(chat.model.requests).toHaveLength(1);
});

describe("a request for approval", () => {
  const refund = tool("refund", { needsApproval: () => true });
  const buttons = (chat) => chat.telegram.chat(OWNER).flatMap(({ buttons }) => buttons);

  test("follows what the model wrote before it, which is not sent again", async () => {
    const chat = await startBot({ tools: [refund] });
    const request = expect.stringContaining("needs your approval");
    chat.model.script.push(
      { text: "First one.", ...call("refund") },
      { text: "Then another.", ...call("refund") },
      { text: "Done." },
    );
    expect(await chat.say("go")).toEqual(["First one.", request]);
    await chat.restart();
    expect(await chat.say("/approve")).toEqual(["Approved.", "Then another.", request]);
    expect(buttons(chat)).toHaveLength(2);
    expect(await chat.say("/deny")).toEqual(["Denied.", "Done."]);
    expect(buttons(chat)).toEqual([]);
  });

  test("loses its buttons when it lapses", async () => {
    const chat = await startBot({ tools: [refund], config: { tools: { approvalTimeoutSeconds: 1 } } });
    chat.model.script.push(call("refund"));
    await chat.send("go");
    await expect.poll(chat.shown).toContain(en.failure.approval_expired);
    expect(chat.telegram.chat(OWNER)[0].params.reply_markup.inline_keyboard).toHaveLength(1);
    await expect.poll(() => buttons(chat)).toEqual([]);
  });
});
