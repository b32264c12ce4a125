import { describe, expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { startBot } from "../support/bot.js";
import { latch, never } from "../support/scratch.js";
import { BACKENDS, MEMBER, OTHER_MEMBER } from "../support/world.js";

describe.each(BACKENDS)("on the %s backend", (backend) => {
  /** A bot in the middle of answering "one". */
  async function busyBot(mode = "followup") {
    const chat = await startBot({ backend, config: { messages: { queue: { mode } } } });
    const release = latch();
    chat.model.script.push({ after: release, text: "first" });
    const { settled } = await chat.send("one");
    await chat.untilModelIsAsked();
    const finish = async () => {
      release.open();
      await settled();
      return chat.shown();
    };
    return { ...chat, finish };
  }

  test("answers a backlog in order, and keeps people's sessions apart", async () => {
    const chat = await startBot({ backend });
    const texts = (who) => Array.from({ length: 12 }, (_, i) => `${who}-${i}`);
    for (const from of [MEMBER, OTHER_MEMBER]) for (const text of texts(from)) chat.telegram.say(from, text);

    for (const from of [MEMBER, OTHER_MEMBER]) {
      await expect.poll(() => chat.shown(from)).toEqual(texts(from).map((text) => `echo: ${text}`));
    }
    const mixed = chat.model.requests.filter(
      ({ body }) => /2-\d/.test(messagesOf(body)) && /3-\d/.test(messagesOf(body)),
    );
    expect(mixed).toEqual([]);
  });

  test("a backlog gives up the only slot after four turns", async () => {
    const chat = await startBot({ backend, config: { agents: { defaults: { maxConcurrent: 1 } } } });
    const release = latch();
    chat.model.script.push({ after: release, text: "first" });
    await chat.send("holds the slot");
    await chat.untilModelIsAsked();
    for (let i = 0; i < 6; i += 1) await chat.send(`backlog ${i}`, { from: MEMBER });
    await chat.send("other", { from: OTHER_MEMBER });
    release.open();

    await chat.untilModelIsAsked(8);
    expect(chat.model.requests.map(({ said }) => said).slice(4, 7)).toEqual(["backlog 3", "other", "backlog 4"]);
  });

  test("a sender with work in many threads leaves slots to others, and has it all answered", async () => {
    const chat = await startBot({ backend, config: { agents: { defaults: { maxConcurrent: 4 } } } });
    const release = latch();
    chat.model.respond = ({ said }) => ({ text: said, after: said === "flood" ? release : undefined });
    const inTopic = (id) => ({ from: MEMBER, is_topic_message: true, message_thread_id: id });
    for (let id = 2; id < 10; id += 1) await chat.send("flood", inTopic(id));
    await chat.untilModelIsAsked(2);

    expect(await chat.say("other", { from: OTHER_MEMBER })).toEqual(["other"]);
    expect(chat.model.requests).toHaveLength(3);
    await chat.send("/stop", inTopic(4));
    release.open();
    await expect.poll(() => chat.shown(MEMBER).filter((text) => text === "flood")).toHaveLength(7);
  });

  test("answers an update once, however often it is delivered", async () => {
    const chat = await startBot({ backend });
    const update = chat.telegram.say(MEMBER, "once");
    await expect.poll(() => chat.shown(MEMBER)).toEqual(["echo: once"]);
    await chat.stop();
    chat.telegram.deliver(update);
    await chat.restart();

    await chat.say("next", { from: MEMBER });
    expect(chat.shown(MEMBER)).toEqual(["echo: once", "echo: next"]);
  });

  test("/stop aborts the call, drops what was queued before it, and nothing after", async () => {
    const chat = await busyBot();
    await chat.send("two");
    await chat.send("three");
    await chat.send("/status");
    await chat.send("/stop");
    await chat.say("four");

    expect(chat.shown()).toEqual([
      expect.stringContaining("answering · 2 waiting"),
      "Stopped. Dropped 2 queued messages.",
      "echo: four",
    ]);
    expect(chat.model.requests[0].wasAborted).toBe(true);
    expect(messagesOf(chat.lastRequest().body)).not.toMatch(/two|three/);
    expect((await chat.say("/usage cost"))[0]).toContain("1 call in those 30 days had no known cost");
  });

  test("collect makes one turn of a sender's waiting messages", async () => {
    const chat = await busyBot("collect");
    for (const text of ["two", "three", "/think high four"]) await chat.send(text);
    expect(await chat.finish()).toEqual(["first", "echo: two\n\nthree", "echo: four"]);
  });

  test("interrupt abandons the running turn, but not what was said", async () => {
    const chat = await busyBot("interrupt");
    chat.model.respond = ({ said }) => (said.endsWith("three") ? { text: `echo: ${said}` } : { after: never() });
    chat.telegram.say(1, "two");
    expect(await chat.say("three")).toEqual(["echo: one\n\ntwo\n\nthree"]);
    expect(chat.model.requests[0].wasAborted).toBe(true);
  });

  test("interrupt keeps the file of a message that it overtakes, and asks the model once", async () => {
    const chat = await startBot({ backend, config: { messages: { queue: { mode: "interrupt" } } } });
    const [asked, download] = [latch(), latch()];
    chat.telegram.beforeCall = async (method) => {
      if (method !== "getFile") return;
      asked.open();
      await download;
    };
    const sendFile = (text) => {
      const document = { ...chat.telegram.upload(Buffer.from(text)), file_name: "a.log", mime_type: "text/plain" };
      return chat.send(undefined, { document });
    };

    await sendFile("being fetched");
    await asked;
    await sendFile("still waiting");
    const { settled } = await chat.send("what are these?");
    download.open();
    await settled();

    expect(chat.model.requests.map(({ said }) => said)).toEqual([
      expect.stringMatching(/being fetched.*still waiting.*what are these\?$/s),
    ]);
    expect(chat.shown()).toHaveLength(1);
  });

  test("/stop leaves a /new that stands among the messages it drops", async () => {
    const chat = await busyBot();
    for (const text of ["two", "/compact", "/new three", "four", "/stop"]) await chat.send(text);
    await chat.say("five");

    expect(chat.shown().slice(-3)).toEqual(["Stopped. Dropped 4 queued messages.", en.session.reset, "echo: five"]);
    expect(chat.model.requests.map(({ body }) => messagesOf(body))).toEqual(["one", "five"]);
  });

  test("/new waits its turn, says so, empties the history and keeps the settings", async () => {
    const chat = await busyBot();
    await chat.send("/think high");
    await chat.send("/new and now?");

    expect(await chat.finish()).toEqual([
      "Thinking level set to high.",
      expect.stringContaining("starts once the messages before this one are answered"),
      "first",
      "Started a new conversation. Your settings stay.",
      "echo: and now?",
    ]);
    expect(chat.lastRequest().body).toMatchObject({ reasoning_effort: "high", messages: [{}, {}] });
    expect(await chat.say("/reset")).toEqual(["Started a new conversation. Your settings stay."]);
    expect((await chat.say("/status"))[0]).toContain("Context: 0/200k");
  });
});

const messagesOf = ({ messages }) =>
  messages
    .slice(1)
    .map(({ content }) => content?.replace(/^\[.*\]\n/, ""))
    .join("|");
