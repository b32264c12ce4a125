import { scriptedModel, testBot } from "natter/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { slack } from "../../channels/slack/index.js";
import { telegram } from "../../channels/telegram/index.js";
import { checkChannels } from "../../src/cli/doctor/channels.js";
import { BOT } from "../../src/testing/discord-chats.js";
import { FakeTelegram } from "../../src/testing/fake-telegram.js";
import { start as startDiscord } from "./discord-platform.js";
import { start as startSlack } from "./slack-platform.js";

const OPEN = { dmPolicy: "open", groupPolicy: "open", allowFrom: ["*"], pacing: false, streaming: { mode: "off" } };
const { signal } = new AbortController();

/** `shownFor(say)` resolves with the latest message as the model got it, in the turn that `say` leads to. */
async function connect(channel, close) {
  const model = scriptedModel(() => ({ text: "Yes." }));
  const bot = await testBot({ model, channels: [channel] });
  onTestFinished(async () => {
    await bot.stop();
    await close();
  });
  return async (say) => {
    const before = model.requests.length;
    await say();
    await expect.poll(() => model.requests.length).toBe(before + 1);
    await bot.settle();
    return model.requests.at(-1).messages.at(-1).text;
  };
}

function expectInOrder(shown, ...pieces) {
  pieces.reduce((rest, piece) => {
    expect(rest).toContain(piece);
    return rest.slice(rest.indexOf(piece) + piece.length);
  }, shown);
}

describe("Slack", () => {
  const [CHANNEL, DM, ASK] = ["COPS", "DUANN", "<@UBOT> what is wrong here?"];
  const plain = (text) => ({ type: "plain_text", text });
  const mrkdwn = (text) => ({ type: "mrkdwn", text });
  const alert = {
    subtype: "bot_message",
    bot_id: "BALERT",
    username: "Watchdog",
    blocks: [
      { type: "header", text: plain("Disk full") },
      { type: "section", text: mrkdwn("!think high, <@UBOB>"), fields: [mrkdwn("*Host*\ndb-1")] },
      { type: "context", elements: [{ type: "image", image_url: "https://x.test/a.png", alt_text: "a graph" }] },
      { type: "actions", elements: [{ type: "button", text: plain("Silence"), value: "hidden value" }] },
    ],
    attachments: [
      {
        fallback: "hidden",
        title: "CPU",
        title_link: "https://x.test/1",
        fields: [{ title: "Load", value: "9 &gt; 4" }],
        footer: "v2",
      },
    ],
  };
  const ALERT = ["Disk full", "@bob", "db-1", "a graph", "[Silence]", "[CPU](https://x.test/1)", "Load: 9 > 4", "v2"];

  async function start(settings) {
    const { fake, settings: access, close } = await startSlack();
    const shownFor = await connect(slack({ ...access, ...OPEN, ...settings }), close);
    return { fake, access, ask: (...message) => shownFor(() => fake.say("UANN", ...message).delivered) };
  }

  test("a first mention in a thread reads it all, from before the bot was there, and only once", async () => {
    const { fake, ask, access } = await start();
    fake.details.set(CHANNEL, { name: "ops", topic: { value: "Keep &amp; it up" } });
    fake.chats.pageSize = 2;
    const { ts: thread_ts } = fake.chats.add(CHANNEL, alert).record;
    for (const text of ["one", "two"]) fake.chats.add(CHANNEL, { user: "UBOB", text, thread_ts });
    await fake.say("UCY", CHANNEL, "three", { thread_ts }).delivered;

    const shown = await ask(CHANNEL, ASK, { thread_ts });
    expectInOrder(shown, '"Watchdog" (slack:BALERT)', ...ALERT, '"bob" (slack:UBOB)', "> one", "> two", "> three");
    expect(shown.match(/three|wrong here|hidden|thinking high/g)).toEqual(["three", "wrong here"]);
    expect(shown).toContain('[This chat: name "ops" | topic "Keep & it up"]');
    expect(await ask(CHANNEL, "and now?", { thread_ts })).not.toMatch(/Disk|three|This chat/);

    const query = { conversation: { id: CHANNEL, kind: "thread", threadId: thread_ts }, beforeId: "9", signal };
    expect(await slack(access).readThread({ ...query, limit: 1 })).toMatchObject([
      { id: thread_ts },
      { text: "Yes.", isOwn: true },
    ]);
  });

  test("an alert and the talk in a channel reach each thread that a question opens there", async () => {
    const { fake, ask } = await start();
    await fake.say(undefined, CHANNEL, "", alert).delivered;
    await fake.say("UBOB", CHANNEL, "on it").delivered;
    for (let i = 0; i < 2; i += 1) expectInOrder(await ask(CHANNEL, ASK), ...ALERT, "> on it");
  });

  test("with historyLimit 0 only the first message is read, and the model is told of a thread that cannot be", async () => {
    const { fake, ask } = await start({ historyLimit: 0 });
    const [first, second] = ["top", "other"].map((text) => fake.chats.add(CHANNEL, { user: "UBOB", text }).record.ts);
    fake.chats.add(CHANNEL, { user: "UBOB", text: "reply", thread_ts: first });
    expect((await ask(CHANNEL, ASK, { thread_ts: first })).match(/^> .*/gm)).toEqual(["> top"]);
    fake.failures.push({ method: "conversations.replies", error: "no_permission", times: 9 });
    expect(await ask(CHANNEL, ASK, { thread_ts: second })).toContain("could not be read");
  });

  test("a shared message brings its blocks, its author and its time, and typed rich text is not doubled", async () => {
    const { ask } = await start();
    const share = {
      is_share: true,
      author_id: "UBOB",
      author_name: "Bob",
      ts: "1893456000.000100",
      message_blocks: [{ message: { blocks: alert.blocks } }],
    };
    expectInOrder(
      await ask(DM, "", { attachments: [share] }),
      '[Forwarded from "Bob", written 2030-01-01 00:00 UTC',
      "Disk full",
    );

    const typed = {
      type: "rich_text",
      elements: [{ type: "rich_text_section", elements: [{ type: "text", text: "why", style: { bold: true } }] }],
    };
    const shown = await ask(DM, "*why*", { blocks: [typed], attachments: [share] });
    expect(shown.match(/Replying to "Bob"|Disk full|why/g)).toEqual(['Replying to "Bob"', "Disk full", "why"]);
  });

  test("a canvas is read as text, and a person's time zone is taken from their profile", async () => {
    const { fake, ask } = await start();
    fake.timeZones.set("UANN", "Europe/Berlin");
    const html =
      "<h1 id='temp:C:1'>Plan</h1><ul><li id='temp:C:2' class='checked'><span>Pack</span></li><li class=''>Go</li></ul>";
    const files = [fake.upload("Trip", "application/vnd.slack-docs", Buffer.from(html))];
    const shown = await ask(DM, "what is left?", { subtype: "file_share", files });
    expectInOrder(shown, "in Europe/Berlin", "Plan", "[x] Pack", "* Go");
    expect(shown).not.toContain("temp:C");
  });
});

describe("Discord", () => {
  const ASK = `<@${BOT.id}> what is wrong here?`;
  const alert = {
    author: { id: "700000000000000001", username: "Watchdog", bot: true },
    webhook_id: "700000000000000001",
    embeds: [
      {
        author: { name: "prod" },
        title: "Disk full",
        description: "/think high",
        fields: [{ name: "Host", value: "db-1" }],
        footer: { text: "v2" },
      },
    ],
    components: [
      {
        type: 17,
        components: [
          {
            type: 9,
            components: [{ type: 10, content: "97% used" }],
            accessory: { type: 2, style: 1, label: "Silence", custom_id: "x" },
          },
        ],
      },
    ],
  };
  const ALERT = ["Firing", "prod", "Disk full", "Host: db-1", "v2", "97% used", "[Silence]"];

  async function start(prepare = () => {}) {
    const { fake, ids, settings, close } = await startDiscord();
    const ops = fake.open("text", { name: "ops", topic: "Keep it up" });
    const prepared = prepare(fake, ops, ids);
    const shownFor = await connect(discord({ ...settings, ...OPEN }), close);
    return { fake, ids, ops, settings, prepared, ask: (...message) => shownFor(() => fake.say(ids.owner, ...message)) };
  }

  test("an alert is read whole, above a question and when it is replied to, and never answered", async () => {
    const { fake, ops, ask } = await start();
    const posted = fake.say(alert.author.id, ops, `Firing <@${BOT.id}>`, alert);
    expectInOrder(
      await ask(ops, ASK),
      '"Watchdog"',
      ...ALERT,
      '[This chat: name "ops" | topic "Keep it up"]',
      "wrong here",
    );
    expectInOrder(await ask(ops, ASK, { type: 19, referenced_message: posted }), '[Replying to "Watchdog"]', ...ALERT);

    const shown = await ask(ops, ASK, { embeds: alert.embeds });
    expect(shown).toContain("> /think high");
    expect(shown).not.toContain("thinking high");
  });

  test.each(["a message", "a forum post"])(
    "a thread made from %s brings that, its title and its replies",
    async (kind) => {
      const {
        ask,
        prepared: { thread, parent_id },
        settings,
      } = await start((fake, ops, ids) => {
        const parent_id = kind === "a message" ? ops : fake.open("forum", { name: "ops" });
        const id = fake.chats.newId();
        const thread = fake.open("thread", { id, parent_id, name: "Why so slow?" });
        const first = fake.say(alert.author.id, kind === "a message" ? ops : thread, "Firing", { ...alert, id });
        if (kind === "a message") fake.say(ids.member, thread, "", { type: 21, referenced_message: first });
        for (let i = 0; i < 120; i += 1) fake.say(ids.member, thread, `reply ${i}.`);
        return { thread, parent_id };
      });
      const shown = await ask(thread, ASK);
      expectInOrder(shown, ...ALERT, "reply 20.", "reply 119.", 'name "ops"', 'thread "Why so slow?"', "were left out");
      expect(shown).not.toContain("reply 19.");

      const query = {
        conversation: { id: parent_id, kind: "thread", threadId: thread },
        beforeId: "9".repeat(19),
        signal,
      };
      expect(await discord(settings).readThread({ ...query, limit: 1 })).toMatchObject([
        { id: thread },
        { text: "Yes.", isOwn: true },
      ]);
    },
  );

  test("a forward says when it was written, and by whom if the bot can see the original", async () => {
    const { fake, ids, ops, ask } = await start();
    const { id } = fake.say(ids.member, ops, "at three");
    const message_snapshots = [{ message: { content: "at three", timestamp: "2030-01-01T00:00:00.000000+00:00" } }];
    const forward = (channel_id) =>
      ask(fake.directChatWith(ids.owner), "", {
        message_snapshots,
        message_reference: { type: 1, channel_id, message_id: id },
      });
    expect(await forward(ops)).toContain('[Forwarded from "User2", written 2030-01-01 00:00 UTC:');
    expect(await forward("123")).toContain("[Forwarded, written 2030-01-01 00:00 UTC:");
  });
});

describe("Telegram", () => {
  async function start() {
    const fake = await FakeTelegram.start();
    const shownFor = await connect(telegram({ botToken: fake.token, apiRoot: fake.url, ...OPEN }), () => fake.close());
    return { fake, ask: (...message) => shownFor(() => fake.say(1, ...message)) };
  }

  test("a question in a topic gets what was said there, and the names of both", async () => {
    const { fake, ask } = await start();
    const chat = { id: -5, type: "supergroup", title: "Ops", is_forum: true };
    const reply_to_message = { message_id: 7, forum_topic_created: { name: "Meetings", icon_color: 0 } };
    const inTopic = { chat, is_topic_message: true, message_thread_id: 7, reply_to_message };
    fake.say(2, "in General", { chat });
    fake.say(2, "at three", inTopic);
    const shown = await ask("@test_bot when?", inTopic);
    expectInOrder(shown, '"User2" (telegram:2)', "> at three", '[This chat: name "Ops" | thread "Meetings"]');
    expect(shown).not.toContain("General");
  });

  test.each([
    [{ type: "user", sender_user: { id: 2, is_bot: false, first_name: "Mina", last_name: "K" } }, "Mina K"],
    [{ type: "hidden_user", sender_user_name: "Mina" }, "Mina"],
    [{ type: "chat", sender_chat: { id: -5, type: "supergroup", title: "Ops" } }, "Ops"],
    [
      { type: "channel", chat: { id: -6, type: "channel", title: "Daily" }, message_id: 3, author_signature: "Ed" },
      "Daily (Ed)",
    ],
  ])("a forward from %j says whose words it holds, and from when", async (origin, name) => {
    const { ask } = await start();
    const shown = await ask("news", { forward_origin: { ...origin, date: 1893456000 } });
    expect(shown).toContain(`[Forwarded from "${name}", written 2030-01-01 00:00 UTC:`);
  });
});

test("the doctor names a setting that hides a group's messages, if the bot serves groups", async () => {
  const [fake, server] = await Promise.all([FakeTelegram.start(), startDiscord()]);
  onTestFinished(() => Promise.all([fake.close(), server.close()]));
  async function warnings(access) {
    const channels = [
      telegram({ botToken: fake.token, apiRoot: fake.url, ...access }),
      discord({ ...server.settings, ...access }),
    ];
    return (await checkChannels({ channels, signal }))
      .filter(({ level }) => level !== "ok")
      .map((finding) => JSON.stringify(finding));
  }

  expect(await warnings(OPEN)).toEqual([]);
  fake.bot.can_read_all_group_messages = false;
  server.fake.applicationFlags = 0;
  expect(await warnings(OPEN)).toEqual([
    expect.stringContaining("/setprivacy"),
    expect.stringContaining("Message Content Intent"),
  ]);
  expect(await warnings({})).toEqual([]);
});
