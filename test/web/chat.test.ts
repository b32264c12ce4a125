import { describe, expect, test } from "vitest";
import { addToChatLog } from "../../src/state/outbox/chat-log.js";
import { commitTo, startGateway, WRITER } from "../gateway/support.js";
import { freePort, startProxy } from "../support/redis.js";
import { latch, never } from "../support/scratch.js";
import { drive, openApp, seriousFaults, textOf } from "./support.js";

describe("chat", () => {
  test("an answer streams as Markdown, with its thinking, tools, footer and context", async () => {
    const bot = await startGateway({ files: { "a.md": "Plums." } });
    const page = await openApp(bot);
    await page.send("/verbose full /reasoning on /usage tokens");
    const release = latch();
    bot.model.script.push(
      { calls: [{ name: "read", input: { path: "a.md" } }] },
      { reasoning: "Fruit.", text: ["It is **ripe**", release, "\n\n1990. one\n2004. two\n\n| a |\n| - |\n| 2*3*4 |"] },
    );
    await page.send("read it");
    await textOf(page.locator(".answer[aria-busy=true] strong")).toBe("ripe");

    release.open();
    await textOf(page.locator(".answer footer")).toContain("Usage");
    expect(await page.locator(".answer :is(li, td)").allInnerTexts()).toEqual(["one", "two", "2*3*4"]);
    expect(await page.locator(".answer li").last().getAttribute("value")).toBe("2004");
    for (const [kind, inside] of [
      ["thinking", "Fruit."],
      ["tool", "Plums."],
    ]) {
      const block = page.locator(`details.${kind}`);
      expect(await block.innerText()).not.toContain(inside);
      await block.locator("summary").press("Enter");
      await textOf(block).toContain(inside);
    }
    expect(Number(await page.getByRole("meter").getAttribute("value"))).toBeGreaterThan(0);
    expect(await seriousFaults(page)).toEqual([]);

    await page.send("/reasoning stream");
    bot.model.script.push({ reasoning: "Pears?", text: [never()] });
    await page.send("and now?");
    await textOf(page.locator(".thinking[open]").last()).toMatch(/^Thinking\s+Pears\?$/);
  });

  test("by keyboard alone: complete a directive, send two lines, stop, and approve a command", async () => {
    const bot = await startGateway();
    const page = await openApp(bot);
    const { keyboard } = page;
    await page.locator("textarea:focus").waitFor();
    await keyboard.type("/thi");
    await page.getByRole("option", { name: "/think" }).waitFor();
    expect(await seriousFaults(page)).toEqual([]);
    for (const key of ["Tab", "h", "Enter", "Enter"]) await keyboard.press(key);
    await expect.poll(page.shown).toEqual(["/think high", "Thinking level set to high."]);
    await expect.poll(() => page.box.inputValue()).toBe("");

    bot.model.script.push({ after: never() });
    for (const key of ["a", "Shift+Enter", "b", "Enter"]) await keyboard.press(key);
    await bot.untilModelIsAsked();
    await page.button("Stop").waitFor();
    await keyboard.press("Escape");
    await expect.poll(bot.lastRequest).toMatchObject({ said: "a\nb", wasAborted: true });
    await page.button("Stop").waitFor({ state: "detached" });

    bot.model.script.push({ calls: [{ name: "exec", input: { command: "echo $((6 * 7))" } }] }, { text: "Ran." });
    for (const key of ["c", "Enter"]) await keyboard.press(key);
    await page.button("Approve").waitFor();
    for (const key of ["Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter"]) await keyboard.press(key);
    await expect.poll(page.shown).toContain("Ran.");
    expect(bot.lastRequest().body.messages.at(-1).content).toContain("42");
    await page.reload();
    await expect.poll(page.shown).toContain("Ran.");
    expect(await page.button("Deny").count()).toBe(0);
  });

  test("buttons go once they have been used, or their request has lapsed", async () => {
    const bot = await startGateway();
    const page = await openApp(bot);
    const type = (text) => page.box.fill(text).then(() => page.button("Send").click());
    bot.model.script.push({ text: "I need a shell.", calls: [{ name: "exec", input: { command: "true" } }] });
    await type("go");
    await page.button("Approve").waitFor();
    expect((await page.shown())[1]).toBe("I need a shell.");
    await page.reload();
    await page.button("Approve").waitFor();
    await page.button("Stop").click();
    await page.button("Approve").waitFor({ state: "detached" });

    await type("/verbose");
    await page.button("full").click();
    await expect.poll(page.shown).toContain("Verbose logging set to full.");
    expect(await page.button("full").count()).toBe(0);
  });

  test("a button that starts a turn is gone after it, also after a reload", async () => {
    const bot = await startGateway();
    bot.model.script.push({ text: "Heads." }, { text: "Tails." });
    await (await bot.join()).say("toss");
    const offer = { kind: "notice", id: "1", atMs: 1, text: "More?", buttons: [{ label: "Go on", command: "/retry" }] };
    await commitTo(bot, [addToChatLog({ conversation: { id: "owner:main" } }, [offer])]);
    const page = await openApp(bot);
    await page.button("Go on").click();
    await expect.poll(page.shown).toContain("Tails.");
    await page.reload();
    await expect.poll(page.shown).toContain("Tails.");
    expect(await page.button("Go on").count()).toBe(0);
  });

  test("the last answer can be asked for again", async () => {
    const bot = await startGateway();
    const page = await openApp(bot);
    bot.model.script.push({ text: "Heads." }, { text: "Tails." });
    await page.send("toss");
    await page.button("Answer again").click();
    await expect.poll(page.shown).toEqual(["toss", "Heads.", "Tails."]);
    await expect.poll(() => page.button("Answer again").count()).toBe(1);
  });

  test("a file reaches the model, too many are refused, and the Stop button stops", async () => {
    const bot = await startGateway();
    const page = await openApp(bot);
    const file = (i) => ({ name: `${i}.txt`, mimeType: "text/plain", buffer: Buffer.from(`plum ${i}`) });
    await page.locator("[type=file]").setInputFiles(Array.from({ length: 11 }, (_, i) => file(i)));
    await textOf(page.getByRole("alert")).toContain("10 files");
    await page.button("Remove 3.txt").click();

    bot.model.script.push({ after: never() });
    await page.send("look");
    await bot.untilModelIsAsked();
    expect(JSON.stringify(bot.lastRequest().body)).toContain("plum 10");
    expect(JSON.stringify(bot.lastRequest().body)).not.toContain("plum 3");
    await textOf(page.locator(".user")).toContain("10.txt");
    await page.button("Stop").click();
    await expect.poll(page.shown).toEqual(["look", "Stopped."]);
  });

  test("a reconnect in the middle of an answer misses and doubles nothing", async () => {
    const bot = await startGateway();
    const proxy = await startProxy({ port: Number(new URL(bot.url).port) });
    const page = await openApp({ ...bot, url: proxy.url.replace("redis", "http") });
    const [middle, end] = [latch(), latch()];
    bot.model.script.push({ text: ["Once", middle, " upon", end, " a time"] });
    await page.send("story");
    await expect.poll(page.shown).toEqual(["story", "Once"]);

    proxy.cut();
    middle.open();
    await expect.poll(page.shown).toEqual(["story", "Once upon"]);
    proxy.cut();
    end.open();
    await page.send("more");
    await expect
      .poll(async () => (await page.shown()).sort())
      .toEqual(["Once upon a time", "echo: more", "more", "story"]);
  });

  test("a tab that stays open while the bot's data is replaced shows what is said next", async () => {
    const gateway = { port: await freePort(), auth: { token: "the-same-token-for-both" } };
    const bot = await startGateway({ config: { gateway } });
    const [page, client] = await Promise.all([openApp(bot), bot.join()]);
    await client.follow("main");
    await client.say("one");
    await expect.poll(page.shown).toEqual(["one", "echo: one"]);

    await bot.stop();
    const rewinds = [];
    client.on("chat.rewound", ({ seq }) => rewinds.push(seq));
    await startGateway({ config: { gateway } });
    await expect.poll(page.shown).toEqual([]);
    await expect.poll(() => rewinds).toEqual([0]);
    await page.send("two");
    await expect.poll(page.shown).toEqual(["two", "echo: two"]);
    await expect.poll(client.shown).toEqual(["one", "echo: one", "two", "echo: two"]);
  });

  test("script and HTML stay text wherever they come from, and no image is fetched", async () => {
    const html = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
    const bot = await startGateway({ files: { "a.md": html } });
    const page = await openApp(bot);
    const image = `${bot.model.url}/pixel.png`;
    const markdown = `${html}\n\nSee ${html} ![pixel](${image}) [run](javascript:alert(1))`;
    const expectInert = async (count) => {
      await expect.poll(async () => (await page.locator("main").textContent()).split(html).length - 1).toBe(count);
      expect(await page.locator("main :is(img, script, [href^=javascript])").count()).toBe(0);
    };

    await page.send("/verbose full");
    bot.model.script.push({ calls: [{ name: "read", input: { path: "a.md" } }] }, { text: markdown });
    await page.send(html);
    await expectInert(4);
    expect(await page.getByRole("link", { name: "pixel" }).getAttribute("href")).toBe(image);

    await page.visit("Sessions");
    await page.locator(".sessions a").click();
    await expectInert(4);
    bot.telegram.say(2, "hi", { from: { id: 2, is_bot: false, first_name: html } });
    await bot.untilModelIsAsked(3);
    await page.visit("Sessions");
    await expectInert(1);
  });

  test("a long chat opens at its end and goes back in pages, and a new chat is separate", async () => {
    const bot = await startGateway();
    const texts = Array.from({ length: 70 }, (_, i) => `Line ${i}`);
    const messages = texts.map((text) => ({ kind: "user", id: text, atMs: 1, text }));
    await commitTo(bot, [addToChatLog({ conversation: { id: "owner:main" } }, messages)]);
    const page = await openApp(bot);
    await expect.poll(page.shown).toEqual(texts.slice(20));
    expect((await page.getByText("Line 69").boundingBox()).y).toBeLessThan(page.viewportSize().height);
    await page.button("Show earlier messages").click();
    await expect.poll(page.shown).toEqual(texts);

    await page.box.fill("a draft");
    await page.button("New chat").click();
    await expect.poll(page.shown).toEqual([]);
    await page.send("Plan a trip");
    await page.getByRole("link", { name: "Plan a trip" }).waitFor();
    await page.visit("Chat");
    await expect.poll(() => page.box.inputValue()).toBe("a draft");
  });
});

describe("pickers", () => {
  /** Holds each `sessions.patch` on its way to the gateway. */
  const holdingPatches = (gate) => (page) =>
    page.routeWebSocket(/ws$/, (socket) => {
      const server = socket.connectToServer();
      socket.onMessage(async (frame) => {
        if (JSON.parse(frame).method === "sessions.patch") await gate;
        server.send(frame);
      });
    });

  test("they show what is stored or inherited, in the provider's own words", async () => {
    const models = [
      { id: "smart", reasoning: true },
      { id: "plain" },
      { id: "switch", reasoning: true, compat: { thinkingFormat: "qwen" } },
    ];
    const bot = await startGateway({ config: { models: { providers: { mock: { models } } } } });
    const [page, client] = [await openApp(bot), await bot.join()];
    const stored = () => expect.poll(async () => (await client.call("chat.history", {})).session.overrides);
    const picked = () => expect.poll(() => Promise.all(["Model", "Thinking", "Speed", "Reasoning"].map(page.picked)));
    await picked().toEqual(["Inherited: mock/smart", "Inherited: Medium", "Inherited: Off", "Inherited: Off"]);

    await page.picker("Model").selectOption("mock/plain");
    await expect.poll(() => page.picked("Thinking")).toBe("Inherited: Off");
    await page.picker("Model").selectOption("mock/switch");
    await page.picker("Thinking").selectOption({ label: "On" });
    await page.picker("Speed").selectOption("auto");
    await page.picker("Reasoning").selectOption("stream");
    await stored().toEqual({ model: "mock/switch", think: "low", fast: "auto", reasoning: "stream" });
    await page.reload();
    await picked().toEqual(["mock/switch", "On", "Auto", "Stream"]);

    await page.picker("Model").selectOption("mock/plain");
    await expect
      .poll(() => page.picker("Thinking").locator("option").allTextContents())
      .toEqual(["Inherited: Off", "Off"]);
    expect(await page.picked("Thinking")).toBe("Off");
    await page.picker("Model").selectOption("mock/switch");

    await page.picker("Thinking").selectOption({ index: 0 });
    await stored().toEqual({ model: "mock/switch", fast: "auto", reasoning: "stream" });
  });

  test("a send waits for a slow patch", async () => {
    const [bot, gate] = [await startGateway(), latch()];
    const page = await openApp(bot, { before: holdingPatches(gate) });
    await page.picker("Thinking").selectOption("high");
    await page.box.fill("hi");
    await page.box.press("Enter");
    await page.locator(".box[aria-busy=true]").waitFor();
    await page.picker("Model").selectOption("mock/deep");
    expect([await page.locator(".unsent bdi").innerText(), await page.picked("Thinking"), bot.model.requests]).toEqual([
      "hi",
      "High",
      [],
    ]);

    gate.open();
    await expect.poll(page.shown).toEqual(["hi", "echo: hi"]);
    expect(bot.lastRequest().body).toMatchObject({ model: "deep", reasoning_effort: "high" });
  });

  test("a failed patch holds the message back, with the reason", async () => {
    const [bot, gate] = [await startGateway({ config: { agents: { defaults: { model: "mock/deep" } } } }), latch()];
    const page = await openApp(bot, { before: holdingPatches(gate) });
    await page.picker("Model").selectOption("mock/smart");
    await page.picker("Thinking").selectOption("xhigh");
    await page.box.fill("hi");
    await page.box.press("Enter");
    await page.locator(".box[aria-busy=true]").waitFor();

    gate.open();
    await textOf(page.getByRole("alert")).toMatch(/^Not sent.*"xhigh" is not supported for mock\/smart/);
    expect([await page.box.inputValue(), await page.shown()]).toEqual(["hi", []]);
    expect(await page.picked("Thinking")).toBe("Inherited: Medium");
    await page.box.press("Enter");
    await expect.poll(page.shown).toEqual(["hi", "echo: hi"]);
  });

  test("a typed directive moves the picker in a second tab", async () => {
    const first = await openApp(await startGateway());
    await first.box.waitFor();
    const second = drive(await first.context().newPage());
    await second.goto(first.url());
    expect(await second.picked("Thinking")).toBe("Inherited: Medium");
    await first.send("/think:high");
    await expect
      .poll(() => Promise.all([first.picked("Thinking"), second.picked("Thinking")]))
      .toEqual(["High", "High"]);
  });
});

test("a wrong token is asked for again, a right one leaves the address bar, and scopes decide the pages", async () => {
  const bot = await startGateway();
  await (await bot.join()).say("The owner's", { chat: "private" });
  const page = await openApp({ ...bot, token: "wrong" });
  await textOf(page.getByRole("alert")).toBe("That token was not accepted.");
  expect([page.url(), await seriousFaults(page)]).toEqual([`${bot.url}/`, []]);

  await page.getByLabel("Token").fill(WRITER);
  await page.keyboard.press("Enter");
  await page.send("hi");
  await expect.poll(() => page.getByRole("link").allInnerTexts()).toEqual(["Chat", "hi"]);
  await page.goto(`${bot.url}/#usage`);
  await textOf(page.locator("main")).toContain("needs a token with operator.read");
  await page.button("Sign out").click();
  await page.reload();
  await page.getByLabel("Token").waitFor();
});
