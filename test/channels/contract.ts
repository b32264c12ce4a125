import { setTimeout as sleep } from "node:timers/promises";
import { tests as commonMarkExamples } from "commonmark-spec";
import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import { layOut } from "../../src/chat/outbox/layout.js";
import { spawnIn } from "../support/cli.js";
import { latch, never } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

/**
 * What every channel must do, shown on the built CLI with the platform's real SDK against its fake.
 *
 * `start()` resolves with the platform as people use it. `who` is "owner", "member" or "guest"; `where` is one of
 * those, for that person's direct chat, or "group".
 *
 *   settings                       what goes under channels.<id>, to reach the fake
 *   ids                            { owner, member, guest, group }
 *   say(who, text, options)        options: inGroup, mention, quoting (a shown message), file ({ name, mediaType, bytes })
 *   shown(where)                   the bot's messages that are there now: [{ text, buttons (labels), files, pings }]
 *   everShown(where)               every text that has shown, previews and edits included
 *   sawTyping(where)
 *   press(who, message, label)     resolves with what the presser alone was told, if anything
 *   failSends(where, how)          how: "rate_limit" (once), "outage" or "blocked"; returns { end() }
 *   limitRates()                   from now on the fake enforces the platform's rates
 *   refusals()                     what the fake has refused of its own accord
 *   dropConnections(), close()
 *
 * `readMarkup(rendered)` gives what a reader sees, and throws if the platform would refuse it.
 */
export function testChannelContract({ id, start, format, readMarkup, slash = "/" }) {
  async function startOn(settings = {}) {
    const platform = await start();
    onTestFinished(() => platform.close());
    const { owner, member, group } = platform.ids;
    const channel = {
      ...platform.settings,
      dmPolicy: "allowlist",
      allowFrom: [member],
      groups: { [group]: {} },
      pacing: false,
      ...settings,
    };

    const world = await createWorld({ files: { "note.txt": "buy milk\n" } });
    Object.assign(world.config, { channels: { [id]: channel }, commands: { ownerAllowFrom: [`${id}:${owner}`] } });
    world.config.models.providers.mock.models[0].input = ["text", "image"];

    const texts = (where = "owner") => platform.shown(where).map(({ text }) => text);
    const chat = {
      platform,
      texts,
      model: world.model,
      async launch() {
        chat.bot = spawnIn(world, ["start"]);
        await expect.poll(() => chat.bot.logged("info")).toContain("Connected.");
      },
      /** Says something, and waits until exactly these have been added to the chat. */
      async exchange(text, replies, { who = "owner", ...options } = {}) {
        const where = options.inGroup ? "group" : who;
        const before = texts(where).length;
        platform.say(who, text, options);
        await expect.poll(() => texts(where).slice(before), { message: text }).toEqual(replies);
      },
    };
    await chat.launch();
    return chat;
  }

  const picture = () =>
    sharp({ create: { width: 3000, height: 1500, channels: 3, background: "teal" } })
      .png()
      .toBuffer();

  test("holds a whole conversation, through a rate limit, a dropped socket and a kill", async () => {
    const chat = await startOn({ streaming: { mode: "off" } });
    const { platform, model, exchange } = chat;

    for (const [directive, confirmation] of [
      ["think high", "Thinking level set to high."],
      ["fast off", "Fast mode disabled."],
      ["verbose on", "Verbose logging enabled."],
      ["trace on", "Plugin trace enabled."],
      ["reasoning on", "Reasoning visibility enabled."],
      ["usage tokens", "Usage footer: tokens."],
      ["model mock/smart", "Model set to mock/smart."],
      ["queue followup", "Queue mode set to followup."],
    ]) {
      await exchange(slash + directive, [confirmation]);
    }

    model.script.push(
      { calls: [{ name: "read", input: { path: "note.txt" } }] },
      { reasoning: "Easy.", text: "**Milk**." },
    );
    await exchange("a < b & c?", ["📖 Read: note.txt", "Thinking\n\nEasy.", "Milk.\n\nUsage: 2.4k in / 680 out"]);
    expect(model.requests[0]).toMatchObject({ said: "a < b & c?", body: { reasoning_effort: "high" } });
    await exchange(`${slash}usage off`, ["Usage footer: off."]);

    const code = Array.from({ length: 300 }, (_, i) => `  if (a < ${i} && b_c > 0) run("${i}*");`.padEnd(39, "/")).join(
      "\n",
    );
    const before = chat.texts().length;
    model.script.push({ text: `\`\`\`js\n${code}\n\`\`\`` });
    platform.say("owner", "code");
    await expect.poll(() => chat.texts().slice(before).join("\n")).toBe(code);

    model.script.push({ text: "Teal." });
    await exchange("what is this?", ["Teal."], {
      file: { name: "a.png", mediaType: "image/png", bytes: await picture() },
    });
    const [, { image_url }] = model.requests.at(-1).body.messages.at(-1).content;
    expect(await sharp(Buffer.from(image_url.url.split(",")[1], "base64")).metadata()).toMatchObject({
      width: 1200,
      height: 600,
    });

    platform.failSends("owner", "rate_limit");
    await exchange("limited", ["echo: limited"]);
    platform.dropConnections();
    await exchange("dropped", ["echo: dropped"]);

    const shownBefore = chat.texts().length;
    const asked = model.requests.length;
    model.script.push({ after: never() });
    platform.say("owner", "in flight");
    await expect.poll(() => model.requests.length).toBe(asked + 1);
    await chat.bot.signal("SIGKILL");
    platform.say("owner", "while down");
    await chat.launch();
    platform.say("owner", "after");
    await expect
      .poll(() => chat.texts().slice(shownBefore))
      .toEqual(["echo: in flight", "echo: while down", "echo: after"]);
    expect(platform.refusals()).toEqual([]);
  });

  test("in a group, answers once when mentioned or replied to, and nobody is pinged", async () => {
    const { platform, model, exchange } = await startOn();
    const asMember = { who: "member", inGroup: true };
    const pings = "@everyone @here <!channel> <@&123> <@123> <!subteam^S1>";

    platform.say("member", "just chatting", { inGroup: true });
    model.script.push({ text: pings });
    await exchange("hello", [pings], { ...asMember, mention: true });
    expect(platform.shown("group")[0].pings).toBe(false);

    model.script.push({ text: "Because." });
    await exchange("why?", ["Because."], { ...asMember, quoting: platform.shown("group")[0] });
    expect(JSON.stringify(model.requests.at(-1).body)).toContain("@everyone");
    await exchange("/think low", ["Thinking level set to low."], { ...asMember, mention: true });
    expect(model.requests).toHaveLength(2);
  });

  test("offers a bare directive's choices as buttons, which only an authorized person can press", async () => {
    const { platform, model, exchange, texts } = await startOn();
    const question = "Current verbose level: off.\nOptions: on, full, off.";
    await exchange("/verbose", [question], { who: "member", inGroup: true, mention: true });
    const [message] = platform.shown("group");
    expect(message.buttons).toEqual(["on", "full", "✓ off", "default"]);

    expect(await platform.press("guest", message, "on")).toBe("You are not allowed to use that here.");
    expect(platform.shown("group")[0].buttons).toHaveLength(4);
    expect(await platform.press("member", message, "full")).toBeUndefined();
    await expect.poll(() => texts("group")).toEqual([question, "Verbose logging set to full."]);
    await expect.poll(() => platform.shown("group")[0]).toMatchObject({ text: question, buttons: [] });
    expect(model.requests).toEqual([]);
  });

  test("a shell command is shown as it is, and runs once its owner presses Approve", async () => {
    const { platform, model, texts } = await startOn({ streaming: { mode: "off" } });
    const command = "echo /var /stop";
    model.script.push({ calls: [{ name: "exec", input: { command } }] }, { text: "Done." });
    platform.say("owner", "go");
    await expect.poll(() => texts()).toEqual([expect.stringContaining(`Answer ${slash}approve`)]);
    const [request] = platform.shown("owner");
    expect(request).toMatchObject({ text: expect.stringContaining(command), buttons: ["Approve", "Deny"] });

    platform.say("owner", `${slash}status`);
    await expect.poll(() => texts().at(-1)).toContain("needs approval · 0 waiting");
    await platform.press("owner", request, "Approve");
    await expect.poll(() => texts().slice(2).sort()).toEqual(["Approved.", "Done."]);
    expect(model.requests[1].body.messages.at(-1).content).toContain("/var /stop");
    await expect.poll(() => platform.shown("owner")[0]).toMatchObject({ text: request.text, buttons: [] });
  });

  test("in a group, a bystander's press is refused to them alone, and leaves the request open", async () => {
    const { platform, model, exchange, texts } = await startOn({ streaming: { mode: "off" } });
    const toBot = { inGroup: true, mention: true };
    const remember = { name: "write", input: { path: "MEMORY.md", content: "A note." } };
    model.script.push({ text: "Hello." }, { calls: [remember] }, { text: "Noted." });
    await exchange("hello", ["Hello."], { who: "guest", ...toBot });
    platform.say("member", "remember", { inGroup: true, quoting: platform.shown("group")[0] });
    await expect.poll(() => texts("group")).toEqual(["Hello.", expect.stringContaining("must confirm this")]);
    const request = platform.shown("group")[1];

    expect(await platform.press("guest", request, "Approve")).toBe("You are not allowed to use that here.");
    expect(await platform.press("owner", request, "Deny")).toBe("You are not allowed to use that here.");
    expect(platform.shown("group").slice(1)).toMatchObject([{ buttons: ["Approve", "Deny"] }]);
    expect(model.requests).toHaveLength(2);

    await platform.press("member", request, "Approve");
    await expect.poll(() => texts("group").slice(2).sort()).toEqual(["Approved.", "Noted."]);
    await expect.poll(() => platform.shown("group")[1].buttons).toEqual([]);
  });

  test("a request for approval follows the text before it, and loses its buttons without a press", async () => {
    const { platform, model, texts } = await startOn();
    model.script.push({ text: "I need a shell.", calls: [{ name: "exec", input: { command: "true" } }] });
    platform.say("owner", "go");
    await expect.poll(() => texts()).toEqual(["I need a shell.", expect.stringContaining("needs your approval")]);
    const { text, buttons } = platform.shown("owner")[1];
    expect(buttons).toHaveLength(2);

    platform.say("owner", `${slash}stop`);
    await expect.poll(() => platform.shown("owner")[1]).toMatchObject({ text, buttons: [] });
    await expect.poll(() => texts()).toEqual(["I need a shell.", text, "Stopped."]);
  });

  test("a draft that a crash left behind is deleted, and takes no later answer", async () => {
    const chat = await startOn();
    const { platform, model, texts } = chat;
    const shown = latch();
    const toBot = { inGroup: true, mention: true };
    model.script.push({ text: ["Half", shown, " more", never()] }, { text: "NO_REPLY" });
    platform.say("owner", "one", toBot);
    await expect.poll(() => texts("group")).toEqual(["Half"]);
    // An edit shows that the draft's id is stored.
    shown.open();
    await expect.poll(() => texts("group")).toEqual([expect.stringContaining("more")]);

    await chat.bot.signal("SIGKILL");
    await chat.launch();
    await expect.poll(() => [texts("group"), model.requests.length]).toEqual([[], 2]);
    await chat.exchange("two", [expect.stringMatching(/two$/)], toBot);
  });

  test.each(["owner", "group"])(
    "streams reasoning and then the answer to the %s, and leaves only the answer",
    async (where) => {
      const { platform, model, texts } = await startOn();
      const [thought, begun] = [latch(), latch()];
      model.script.push({ text: ["<think>Weigh it.", thought, "</think>Forty [[reply", begun, "_to]] two."] });

      platform.say(
        "owner",
        `${slash}reasoning stream ponder`,
        where === "group" ? { inGroup: true, mention: true } : {},
      );
      await expect.poll(() => platform.everShown(where)).toEqual(["Thinking\n\nWeigh it."]);
      await expect.poll(() => platform.sawTyping(where)).toBe(true);
      thought.open();
      await expect.poll(() => platform.everShown(where).at(-1)).toBe("Forty");
      begun.open();
      await expect.poll(() => texts(where)).toEqual(["Forty [[reply_to]] two."]);
    },
  );

  test("a draft goes away when the model chooses silence, and its text stays when it is stopped", async () => {
    const { platform, model, texts } = await startOn();
    const toBot = { inGroup: true, mention: true };
    const thought = latch();
    model.script.push({ text: ["<think>Hm.", thought, "</think>NO_REPLY"] }, { text: ["Half", never()] });

    platform.say("owner", `${slash}reasoning stream well?`, toBot);
    await expect.poll(() => texts("group")).toEqual(["Thinking\n\nHm."]);
    const [draft] = platform.shown("group");
    thought.open();
    await expect.poll(() => texts("group")).toEqual([]);

    platform.say("owner", "go on", { ...toBot, quoting: draft });
    await expect.poll(() => texts("group")).toEqual(["Half"]);
    platform.say("owner", `${slash}stop`, { ...toBot, quoting: draft });
    await expect.poll(() => texts("group")).toEqual(["Stopped.", "Half\n\n⏹ Stopped here"]);
  });

  // OUTAGE_MS makes the outage last longer than a few retries.
  const outageMs = Number(process.env.OUTAGE_MS ?? 0);

  test("delivers in order after an outage, and a chat that has blocked the bot holds up no other", {
    timeout: outageMs + 60_000,
  }, async () => {
    const chat = await startOn();
    const { platform, texts } = chat;
    platform.failSends("member", "blocked");
    const outage = platform.failSends("owner", "outage");

    platform.say("member", "blocked");
    platform.say("owner", "one");
    platform.say("owner", "two");
    await chat.exchange("hi", [expect.stringMatching(/hi$/)], { who: "member", inGroup: true, mention: true });
    await expect.poll(() => [chat.bot.logged("warn").length, chat.bot.logged("error").length]).toEqual([1, 1]);

    await sleep(outageMs);
    expect(texts()).toEqual([]);
    outage.end();
    await expect.poll(() => texts()).toEqual(["echo: one", "echo: two"]);
  });

  test("with pacing on, a burst of replies draws no 429", async () => {
    const { platform, model, texts } = await startOn({ pacing: true });
    platform.limitRates();
    model.script.push({
      text: Array.from({ length: 7 }, (_, i) => String(i).repeat(format.maxLength - 10)).join("\n\n"),
    });
    platform.say("owner", "go");
    await expect
      .poll(() =>
        texts()
          .map((text) => text[0])
          .join(""),
      )
      .toBe("0123456");
    expect(platform.refusals()).toEqual([]);
  });

  test("an attachment that is too large or corrupt gets one sentence, and the text beside it an answer", async () => {
    const { model, exchange } = await startOn();
    model.respond = () => ({ text: "Answered." });
    const image = (name, bytes) => ({ file: { name, mediaType: "image/png", bytes } });

    await exchange(
      "look",
      ["I cannot open big.png, as it is over 20 MB.", "Answered."],
      image("big.png", Buffer.alloc(21 << 20)),
    );
    await exchange(
      "look",
      [expect.stringMatching(/^I could not open bad.png, as it seems damaged/), "Answered."],
      image("bad.png", (await picture()).subarray(0, 300)),
    );
    await exchange("", ["Answered."], {
      file: { name: "a.txt", mediaType: "text/plain", bytes: Buffer.from("/think off سلام") },
    });
    expect(model.requests.at(-1)).toMatchObject({
      said: expect.stringContaining("/think off سلام"),
      body: { reasoning_effort: "medium" },
    });
  });

  const shownFor = (markdown) => layOut({ markdown }, format).map((piece) => readMarkup(format.render(piece)));

  test("every example of the CommonMark spec renders to markup that is accepted, with no visible text lost", () => {
    const squeezed = (text) => text.replace(/[\s\u200B\u2060]+/g, "");
    for (const { markdown: written, html, number } of commonMarkExamples) {
      const markdown = written.replaceAll("→", "\t");
      const shown = shownFor(markdown).join("");
      const words = html.replace(/<[^>]*>|&\w+;/g, " ").match(/[\p{L}\d]+/gu) ?? [];
      expect(
        words.filter((word) => !squeezed(shown).includes(word)),
        `example ${number}`,
      ).toEqual([]);

      // A platform may add to the text, as by spelling out a link, but every character must be there, in order.
      const meant = squeezed(
        layOut({ markdown }, format)
          .map(({ text }) => text)
          .join(""),
      );
      const found = squeezed(shown)
        .split("")
        .reduce((at, unit) => at + Number(meant[at] === unit), 0);
      expect(meant.slice(found), `example ${number} shows as ${JSON.stringify(shown)}`).toBe("");
    }
  });

  test.each(["Promise<string>", "git checkout <branch>", "2*3*4", "snake_case_name, a < b && c", "~/a ~/b || x|y"])(
    "%j arrives as written",
    (markdown) => expect(shownFor(markdown)).toEqual([markdown]),
  );
}
