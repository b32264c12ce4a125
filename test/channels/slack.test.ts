import { describe, expect, test } from "vitest";
import { latch } from "../support/scratch.js";
import { startSlackBot } from "./slack-bot.js";
import { ids } from "./slack-platform.js";

const [DM, CHANNEL, BOT] = ["DOWNER", "CGROUP", "<@UBOT>"];
const answering = async (options) => {
  const chat = await startSlackBot(options);
  chat.model.respond = () => ({ text: "Yes." });
  return chat;
};

describe("threads", () => {
  test.each(["CPUBLIC", "GPRIVATE", "MPEOPLE"])("a mention in %s is one turn, in a thread that goes on", async (id) => {
    const { fake, model, ask, shown, lastSaid } = await answering();
    await fake.say(ids.member, id, "just chatting").delivered;
    const { ts } = await ask(id, `${BOT} hello`);
    expect(lastSaid()).toContain('from "owner"');
    await ask(id, "and then?", { thread_ts: ts });
    await ask(id, `${BOT} one more`, { thread_ts: ts });

    expect(shown(id)).toEqual(Array(3).fill(["Yes.", ts]));
    expect(model.requests).toHaveLength(3);
    expect(JSON.stringify(model.requests.at(-1).body).match(/Replying to|just chatting/g)).toEqual(["just chatting"]);
  });

  test.each(["app_mention", "message.channels"])("a mention is answered if only %s brings it", async (event) => {
    const { ask } = await answering({ prepare: (fake) => (fake.installation.events = [event]) });
    expect((await ask(CHANNEL, `hello ${BOT}`)).reply).toBe("Yes.");
  });

  test("a directive in a channel holds for its new threads, and one in a thread stays there", async () => {
    const { model, ask } = await answering();
    const effortOf = async (text, thread_ts) => {
      const { ts } = await ask(CHANNEL, text, { thread_ts });
      return [model.requests.at(-1).body.reasoning_effort, ts];
    };

    expect(await ask(CHANNEL, `${BOT} /think high`)).toMatchObject({
      reply: "Thinking level set to high.",
      thread: undefined,
    });
    const [inline, first] = await effortOf(`${BOT} !think low hello`);
    expect([inline, (await effortOf("again", first))[0]]).toEqual(["low", "high"]);

    expect((await ask(CHANNEL, "!think low", { thread_ts: first })).thread).toBe(first);
    expect((await effortOf("again", first))[0]).toBe("low");
    expect((await effortOf(`${BOT} something else`))[0]).toBe("high");

    await ask(DM, "!think low");
    const { ts } = await ask(DM, "hello");
    await ask(DM, "aside", { thread_ts: ts });
    expect(model.requests.at(-1).body.reasoning_effort).toBe("low");
  });

  test("called into a thread, the bot is shown its first message and that message's file, once", async () => {
    const { fake, ask, lastSaid } = await answering();
    const files = [fake.upload("build.log", "text/plain", Buffer.from("exit 137"))];
    const { ts: thread_ts } = fake.say(ids.member, CHANNEL, "the build &amp; tests broke", { files });

    await ask(CHANNEL, `${BOT} /think high`, { thread_ts });
    await ask(CHANNEL, `${BOT} why?`, { thread_ts });
    expect(lastSaid()).toMatch(/"member" \(slack:UMEMBER\) said\]\n> the build & tests broke.*exit 137/s);
    await ask(CHANNEL, `${BOT} sure?`, { thread_ts });
    expect(lastSaid()).not.toMatch(/broke|137/);
  });

  test("a thread in a direct chat is shown the message that it hangs from, and nothing else of the chat", async () => {
    const { model, ask, lastSaid } = await answering();
    await ask(DM, "elsewhere");
    const { ts } = await ask(DM, "the plan");
    expect((await ask(DM, "go on", { thread_ts: ts })).thread).toBe(ts);
    expect(lastSaid()).toContain("> the plan");
    expect(JSON.stringify(model.requests.at(-1).body)).not.toContain("elsewhere");
  });

  test("with no mention required, what has none is answered in the channel", async () => {
    const { ask } = await answering({ settings: { groups: { [CHANNEL]: { requireMention: false } } } });
    expect(await ask(CHANNEL, "hello")).toMatchObject({ reply: "Yes.", thread: undefined });
  });

  test("a reply tag answers under that message, and a made-up one is dropped", async () => {
    const { model, ask } = await startSlackBot();
    model.script.push({ text: "[[reply_to_current]] Here." }, { text: "[[reply_to:1111111111.000001]] There." });
    const { ts, thread } = await ask(DM, "one");
    expect(thread).toBe(ts);
    expect(await ask(DM, "two")).toMatchObject({ reply: "There.", thread: undefined });
  });

  test("a message that waits for a name is not overtaken by the next", async () => {
    const { fake, shown } = await startSlackBot();
    const looked = latch();
    fake.beforeCall = (method) => method === "users.info" && looked;
    const first = fake.say(ids.owner, DM, "ask <@UMEMBER>");
    fake.say(ids.owner, DM, "second");
    await first.delivered;
    await expect.poll(() => shown(DM).map(([text]) => text)).toEqual(["echo: ask @UMEMBER", "echo: second"]);
    looked.open();
  });
});

describe("what people send", () => {
  test("a shared message is a quote beside words, and alone is a forward that holds no directive", async () => {
    const { model, ask, lastSaid } = await answering();
    const attachments = [{ is_share: true, author_name: "Mina", text: "!think high &lt;now&gt;" }];
    await ask(DM, "meaning?", { attachments });
    expect(lastSaid()).toContain('[Replying to "Mina"]\n> !think high <now>');
    await ask(DM, "", { attachments });
    expect(model.requests.at(-1)).toMatchObject({
      said: expect.stringMatching(/^\[Forwarded.*\n!think high <now>$/),
      body: { reasoning_effort: "medium" },
    });
  });

  test("a pasted table reaches the model, and nothing in it is a directive", async () => {
    const { model, ask } = await answering();
    const raw = (text) => ({ type: "raw_text", text });
    const parts = [{ text: "a|b\n" }, { type: "link", url: "https://x.test" }];
    const rich = { type: "rich_text", elements: [{ type: "rich_text_section", elements: parts }] };
    const rows = [
      [raw("Item"), null],
      [raw("!think high"), rich],
    ];
    await ask(DM, "sum up", {
      attachments: [{ fallback: "[no preview available]", blocks: [{ type: "table", rows }] }],
    });
    expect(model.requests[0]).toMatchObject({
      said: "sum up\n\n> | Item |  |\n> | !think high | a\\|b https://x.test |",
      body: { reasoning_effort: "medium" },
    });
  });

  test("a file from another organization, which comes as a bare id, is known by its name and type", async () => {
    const received = [];
    const { fake, ask } = await answering({
      wrap: (receive) => (message) => {
        received.push(message);
        return receive(message);
      },
    });
    const { id } = fake.upload("a.csv", "text/csv", Buffer.from("1,2"));
    await ask(CHANNEL, `${BOT} look`, { subtype: "file_share", files: [{ id, file_access: "check_file_info" }] });
    expect(received[0].attachments).toEqual([{ ref: id, name: "a.csv", mediaType: "text/csv", sizeBytes: 3 }]);
  });

  test("edits, joins and bots get no answer, and a plain direct turn is one call to Slack once its sender is known", async () => {
    const { fake, ask, model } = await answering();
    for (const fields of [
      { subtype: "message_changed" },
      { subtype: "channel_join" },
      { subtype: "bot_message", bot_id: "BOTHER" },
    ])
      await fake.say(ids.owner, DM, "noise", fields).delivered;
    await ask(DM, "hello");
    await ask(DM, "again");
    expect(model.requests.map(({ said }) => said)).toEqual(["hello", "again"]);
    expect(fake.calls.map(({ method }) => method).filter((method) => !method.startsWith("reactions."))).toEqual([
      "auth.test",
      "apps.connections.open",
      "users.info",
      "chat.postMessage",
      "chat.postMessage",
    ]);
  });

  test("/natter runs what is on the menu, gives help for the rest, and refuses a stranger in private", async () => {
    const { fake, model, shown } = await startSlackBot();
    expect(await fake.command(ids.guest, CHANNEL, "think high")).toEqual({
      response_type: "ephemeral",
      text: "You are not allowed to use that here.",
    });
    for (const text of ["think high", "", "stop now", "what is this?"]) await fake.command(ids.owner, CHANNEL, text);
    const help = [expect.stringContaining("!think"), undefined];
    await expect.poll(() => shown(CHANNEL)).toEqual([["Thinking level set to high.", undefined], help, help, help]);
    expect(model.requests).toEqual([]);
  });

  test("/natter in a channel that the app is not in is answered to its sender", async () => {
    const { fake } = await startSlackBot();
    fake.absentFrom.add(CHANNEL);
    await fake.command(ids.owner, CHANNEL, "think low");
    await expect.poll(() => fake.whispers).toMatchObject([{ user: ids.owner, text: "Thinking level set to low." }]);
  });

  test.each(["CPUBLIC", "GPRIVATE"])("/natter calls no model in %s until the app is invited", async (id) => {
    const { fake, model, shown } = await answering();
    fake.absentFrom.add(id);
    for (const text of ["new hello", "reset /think low hello", "compact"]) {
      expect(await fake.command(ids.owner, id, text)).toEqual({
        response_type: "ephemeral",
        text: "I am not in this chat, so I cannot answer here. Invite me, and then ask again.",
      });
    }

    fake.absentFrom.clear();
    await fake.command(ids.owner, id, "new again");
    await expect.poll(() => shown(id).at(-1)).toEqual(["Yes.", undefined]);
    expect([model.requests.map(({ said }) => said), fake.whispers]).toEqual([["again"], []]);
  });

  test("/natter reads a name as a typed directive is read: aliases, marks, and full-width signs", async () => {
    const { fake, shown } = await startSlackBot();
    const typed = ["t high", "THINK：high", "\u200Fthink\u00A0high\u200E", "／think high.", " !think: high"];
    for (const text of typed) await fake.command(ids.owner, CHANNEL, text);
    await expect.poll(() => shown(CHANNEL)).toEqual(typed.map(() => ["Thinking level set to high.", undefined]));
  });

  test("/natter between two people is answered in the sender's own chat with the bot", async () => {
    const { fake, model, shown } = await startSlackBot({ settings: { dmPolicy: "pairing", streaming: {} } });
    await fake.command(ids.guest, "DOTHERS", "help");
    await expect.poll(() => shown("DUGUEST")).toEqual([[expect.stringContaining("pairing approve"), undefined]]);

    const begun = latch();
    model.script.push({ text: ["Half", begun, " done."] });
    for (const text of ["think high why?", "new hello"]) await fake.command(ids.owner, "DOTHERS", text);
    await expect.poll(() => shown("DUOWNER").length).toBeGreaterThanOrEqual(2);
    begun.open();
    const texts = () => shown("DUOWNER").map(([text]) => text);
    await expect.poll(texts).toEqual([expect.stringContaining("!think"), expect.any(String), "Half done."]);
    expect([shown("DOTHERS"), model.requests.map(({ said }) => said)]).toEqual([[], ["hello"]]);
  });

  test("a button in a thread acts on that thread", async () => {
    const { fake, ask, shown } = await answering();
    const { ts } = await ask(CHANNEL, `${BOT} hello`);
    await ask(CHANNEL, "!verbose", { thread_ts: ts });
    const question = fake.shown(CHANNEL).at(-1);
    await fake.press(ids.guest, question, "on");
    await fake.press(ids.owner, question, "on");
    await expect.poll(() => shown(CHANNEL).at(-1)).toEqual(["Verbose logging enabled.", ts]);
    await expect.poll(() => fake.whispers).toMatchObject([{ user: ids.guest, thread_ts: ts }]);
  });
});

describe("what the bot sends", () => {
  test.each([undefined, true])("links unfurl only with linkPreview (%s)", async (linkPreview) => {
    const { fake, ask } = await startSlackBot({ settings: { linkPreview } });
    await ask(DM, "hello");
    const unfurls = String(linkPreview ?? false);
    expect(fake.calls.find(({ method }) => method === "chat.postMessage").params).toMatchObject({
      unfurl_links: unfurls,
      unfurl_media: unfurls,
    });
  });

  test("an answer waits out a workspace's message limit, and goes to a channel that allows no threads", async () => {
    const { fake, ask } = await answering();
    fake.failures.push({ error: "message_limit_exceeded" }, { error: "restricted_action_non_threadable_channel" });
    expect(await ask(CHANNEL, `${BOT} hello`)).toMatchObject({ reply: "Yes.", thread: undefined });
  });

  test("blocks that Slack refuses go again as plain text, which pings nobody", async () => {
    const { fake, model, ask } = await startSlackBot();
    fake.failures.push({ error: "invalid_blocks" });
    model.script.push({ text: "**Hi** <!channel> 2*3*4" });
    await ask(DM, "hello");
    expect(fake.shown(DM)[0].view).toMatchObject({ text: "Hi <!channel> 2*3*4", pings: false });
    expect(fake.calls.findLast(({ method }) => method === "chat.postMessage").params.mrkdwn).toBe("false");
  });

  test("an edited draft pings nobody, and the reaction goes once the work is done", async () => {
    const { fake, model, shown } = await startSlackBot({ settings: { streaming: { mode: "partial" } } });
    const begun = latch();
    model.script.push({ text: ["Hello", begun, " @here <!here>"] });
    const { reactions } = fake.chats.find(DM, fake.say(ids.owner, DM, "hello").ts);
    await expect.poll(() => [shown(DM), [...reactions]]).toEqual([[["Hello", undefined]], ["eyes"]]);
    fake.failures.push({ method: "reactions.remove", error: "ratelimited", status: 429, retryAfter: 1 });
    begun.open();
    await expect.poll(() => reactions.size).toBe(0);
    expect(fake.shown(DM).map(({ view }) => view)).toMatchObject([{ text: "Hello @here <!here>", pings: false }]);
  });
});

describe("after downtime", () => {
  test("missed messages are answered in order, in chats, old threads and new ones, and no others", async () => {
    const { fake, model, ask, shown, stop, launch } = await startSlackBot();
    const say = (channel, text, thread_ts) => fake.say(ids.owner, channel, text, { thread_ts }).ts;
    fake.delivery.retryDelaysMs = [];
    fake.chats.pageSize = 2;
    model.respond = ({ said }) => ({ text: said.split(" ").at(-1) });

    await ask(DM, "zero");
    const others = say(CHANNEL, "about lunch");
    const { ts: old } = await ask(CHANNEL, `${BOT} old`);
    await stop();

    for (const text of ["one", "two", "three"]) say(DM, text);
    for (const text of ["a", "b", "c"]) say(CHANNEL, text, old);
    say(CHANNEL, "unaddressed");
    const fresh = say(CHANNEL, `${BOT} fresh`);
    say(CHANNEL, "follow-up", fresh);
    say(CHANNEL, "before", others);
    say(CHANNEL, `${BOT} called`, others);
    fake.failures.push({ method: "conversations.history", error: "ratelimited", status: 429, retryAfter: 1 });
    await launch();

    const inThread = (ts, id = CHANNEL) => shown(id).flatMap(([text, thread]) => (thread === ts ? text : []));
    const threads = () => [inThread(undefined, DM), inThread(old), inThread(fresh), inThread(others)];
    const answered = [["zero", "one", "two", "three"], ["old", "a", "b", "c"], ["fresh", "follow-up"], ["called"]];
    await expect.poll(threads).toEqual(answered);

    await stop();
    await launch();
    await ask(CHANNEL, "last", { thread_ts: others });
    expect(inThread(others)).toEqual(["called", "last"]);
    expect(model.requests).toHaveLength(12);
  });

  test("a missed mention is answered even if Slack refuses to show threads", async () => {
    const { fake, ask, shown, stop, launch } = await answering();
    await ask(CHANNEL, `${BOT} one`);
    await stop();
    fake.failures.push({ method: "conversations.replies", error: "no_permission", times: 9 });
    const { ts } = fake.say(ids.owner, CHANNEL, `${BOT} two`);
    await launch();
    await expect.poll(() => shown(CHANNEL).at(-1)).toEqual(["Yes.", ts]);
  });

  test("nothing older than a day is answered", async () => {
    const { fake, ask, shown, stop, launch } = await startSlackBot();
    const hoursAgo = (hours) => ({ ts: (Date.now() / 1000 - hours * 3600).toFixed(6) });
    await ask(DM, "first", hoursAgo(30));
    await stop();
    fake.chats.add(DM, { user: ids.owner, text: "stale", ...hoursAgo(25) });
    fake.chats.add(DM, { user: ids.owner, text: "recent", ...hoursAgo(23) });
    await launch();
    await expect.poll(() => shown(DM).map(([text]) => text)).toEqual(["echo: first", "echo: recent"]);
  });
});
