// Each platform's own rules and abilities.
import { defineTool } from "natter";
import { FakeModel } from "natter/testing";
import sharp from "sharp";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { backUp } from "../state/back-up.js";
import { latch } from "../support/scratch.js";
import { dataOf, shownTo, startBot, textsOf } from "./support.js";

const labelsOf = (messages) => messages.map(({ buttons }) => buttons.map(({ label }) => label));

const attaching = (file) =>
  defineTool({ name: "attach", description: "Sends it.", input: z.object({}), run: (_, { attach }) => attach(file) });

describe.each(["whatsapp", "teams", "googlechat"])("%s", (id) => {
  test("a call is shown whole, and runs once however often the press on Approve is delivered", async () => {
    const { fake, bot, model, ask } = await startBot(id);
    const command = `echo "<b>*a*</b> {x}" ${"long ".repeat(300)}end`;
    model.script.push({ calls: [{ name: "exec", input: { command } }] }, { text: "Done." });
    const [request, card] = await ask(1, "go");
    expect(request.text).toContain(command);
    expect(labelsOf([request, card])).toEqual([[], ["Approve", "Deny"]]);

    const press = await fake.press(1, card, card.buttons[0]);
    await fake.deliver(press);
    await bot.settle();
    const left = () => textsOf(shownTo(fake, 1).slice(1)).sort();
    await expect.poll(left).toEqual(["Approved.", "Done.", ...(id === "whatsapp" ? [card.text] : [])]);
    expect(model.requests).toHaveLength(2);
  });

  test("whatever the adapter keeps about a person is erased with them, and nobody else's", async () => {
    const { fake, bot, ask } = await startBot(id);
    async function valuesAbout(person) {
      const names = [fake.idOf(person), fake.businessIdOf?.(person), `aad-${person}`].filter(Boolean);
      const values = (await backUp(dataOf(bot))).filter(({ key }) => /^\w+-values?:/.test(key));
      const texts = values.map((value) => JSON.stringify(value).replaceAll("%3A", ":"));
      return texts.filter((text) => names.some((name) => text.includes(name)));
    }
    await ask(1, "hello");
    await ask(2, "hello");
    const kept = await valuesAbout(1);
    expect(await valuesAbout(2)).not.toEqual([]);

    const card = (await ask(2, "/forget")).at(-1);
    await fake.press(2, card, card.buttons[0]);
    await expect.poll(() => valuesAbout(2)).toEqual([]);
    expect(await valuesAbout(1)).toEqual(kept);
  });

  test("a stranger is offered pairing by default", async () => {
    const { ask, model } = await startBot(id, { settings: { dmPolicy: undefined } });
    expect(textsOf(await ask(2, "hello"))).toEqual([expect.stringContaining("natter pairing approve")]);
    expect(model.requests).toEqual([]);
  });
});

describe.each(["teams", "googlechat"])("%s", (id) => {
  test("a slow answer streams as a draft in its thread, which the answer replaces", async () => {
    const model = await FakeModel.start();
    onTestFinished(() => model.close());
    const models = { providers: { mock: { baseUrl: model.url, models: [{ id: "plain" }] } } };
    const { fake, bot } = await startBot(id, { model: "mock/plain", config: { models } });
    const seen = latch();
    model.script.push({ text: ["Forty", seen, " two."] });
    await fake.say(1, "well?", { inGroup: true, mention: true, thread: "77" });
    await expect.poll(() => textsOf(fake.messages)).toEqual(["Forty"]);
    const [{ id: draftId }] = fake.messages;
    seen.open();
    await bot.settle();
    expect(fake.messages).toMatchObject([{ id: draftId, chat: fake.group, thread: "77", text: "Forty two." }]);
  });

  test("a directive after the mention is read, and its buttons go once an authorized person presses one", async () => {
    const { fake, bot, ask } = await startBot(id);
    const [, card] = await ask(1, "/verbose", { inGroup: true, mention: true, thread: "77" });
    const full = card.buttons.find(({ label }) => label === "full");
    await fake.press(2, card, full);
    await expect
      .poll(() => fake.messages.at(-1))
      .toMatchObject({ text: expect.stringContaining("not allowed"), onlyFor: fake.idOf(2) });
    expect(fake.messages).toContain(card);

    await fake.press(1, card, full);
    await bot.settle();
    expect(fake.messages.at(-1)).toMatchObject({ text: "Verbose logging set to full.", thread: "77" });
    await expect.poll(() => fake.messages).not.toContain(card);
  });

  test("a group is closed until it is listed", async () => {
    const { ask, logged, fake } = await startBot(id, { settings: { groupPolicy: undefined } });
    expect(await ask(1, "hello", { inGroup: true, mention: true })).toEqual([]);
    expect(logged("info")).toContainEqual(expect.stringContaining(`Ignored a mention in group ${fake.group}.`));
  });
});

describe("WhatsApp", () => {
  test("a message more than 24 hours after the person's last is set aside, until they write again", async () => {
    const { fake, bot, ask, logged } = await startBot("whatsapp");
    const remind = async (text) => {
      await bot.bot.send(`whatsapp:${fake.idOf(1)}`, { text });
      await bot.settle();
    };
    await ask(1, "hello");
    await bot.restart({ downFor: "23h" });
    await remind("In time.");
    await bot.advance("2h");
    await remind("Late.");
    expect(logged("warn")).toEqual([expect.stringMatching(/within 24 hours .* `natter undelivered` lists the reply/)]);

    await ask(1, "back");
    expect(textsOf(fake.messages)).toEqual(["echo: hello", "In time.", "echo: back"]);
  });

  test("a delivery that fails later is logged, if the report is signed", async () => {
    const { fake, logged } = await startBot("whatsapp");
    const errors = [{ code: 131026, title: "Message undeliverable" }];
    const report = fake.notification({ statuses: [{ id: "wamid.1", status: "failed", recipient_id: "1", errors }] });
    await fake.deliver(report, fake.forged(report));
    await fake.deliver(report);
    expect(logged("error")).toEqual([expect.stringContaining("Message undeliverable, error 131026")]);
  });

  test("a sender who has no profile is answered, if the message is signed", async () => {
    const { fake, bot } = await startBot("whatsapp");
    const [forged, real] = ["forged", "real"].map((text) => fake.event(1, text));
    for (const { entry } of [forged, real]) delete entry[0].changes[0].value.contacts[0].profile;
    expect([await fake.deliver(forged, fake.forged(forged)), await fake.deliver(real)]).toEqual([401, 200]);
    await bot.settle();
    expect(textsOf(fake.messages)).toEqual(["echo: real"]);
  });

  test("a person who has themselves erased is still told so", async () => {
    const { fake, ask, logged } = await startBot("whatsapp");
    await ask(2, "hello");
    const [question] = await ask(2, "/forget");
    await fake.press(2, question, question.buttons[0]);
    await expect.poll(() => textsOf(shownTo(fake, 2).slice(2))).toEqual([expect.stringMatching(/erased|forgotten/)]);
    expect(logged("warn")).toEqual([]);
  });

  test("a person who hides their number is still the same person", async () => {
    const { fake, bot, ask, lastRequest } = await startBot("whatsapp");
    await ask(2, "hello");
    await bot.restart();
    const hidden = fake.event(2, "again");
    const { messages, contacts } = hidden.entry[0].changes[0].value;
    delete messages[0].from;
    delete contacts[0].wa_id;
    await fake.deliver(hidden);
    await bot.settle();
    expect(lastRequest()).toMatch(/echo: hello.*again/);
  });

  test("typing shows under the message that is being answered", async () => {
    const { fake, model } = await startBot("whatsapp");
    const seen = latch();
    model.script.push({ after: seen, text: "Done." });
    const { entry } = await fake.say(1, "hello");
    await expect.poll(() => fake.typing).toEqual([entry[0].changes[0].value.messages[0].id]);
    seen.open();
  });

  test("up to three buttons share a message with their text, and more are left out", async () => {
    const { ask, model } = await startBot("whatsapp");
    expect(await ask(1, "/verbose")).toMatchObject([
      { text: expect.stringContaining("Options: on, full, off"), buttons: [] },
    ]);
    model.script.push({ calls: [{ name: "exec", input: { command: "true" } }] });
    expect(labelsOf(await ask(1, "go"))).toEqual([["Approve", "Deny"]]);
  });

  test("a directive in code or in a forward is only text", async () => {
    const { ask, model } = await startBot("whatsapp");
    await ask(1, "what is `/think high`?");
    await ask(1, "", { content: { type: "text", text: { body: "/new" }, context: { forwarded: true } } });
    expect(model.requests.map(({ messages }) => messages.at(-1).text)).toEqual([
      expect.stringContaining("what is `/think high`?"),
      expect.stringContaining("/new"),
    ]);
  });

  test("a refused reply is set aside, and one that meets a limit or an expired token goes later", async () => {
    const { fake, ask, logged } = await startBot("whatsapp");
    const failure = (status, code) => [status, { error: { message: "No.", code } }];
    fake.failures.push(failure(400, 131030));
    expect(await ask(1, "one")).toEqual([]);
    expect(logged("warn")).toContainEqual(expect.stringMatching(/^WhatsApp refused .* `natter undelivered`/));
    fake.failures.push(failure(400, 131056), failure(401, 190));
    expect(textsOf(await ask(1, "two"))).toEqual(["echo: two"]);
  });
});

describe("Teams", () => {
  test("a picture is sent, and any other file gets a sentence", async () => {
    const create = { width: 4, height: 4, channels: 3, background: "teal" };
    const picture = { name: "chart.png", bytes: await sharp({ create }).png().toBuffer() };
    const file = { ...picture };
    const { ask, model } = await startBot("teams", { tools: [attaching(file)] });
    const send = () => model.script.push({ calls: [{ name: "attach", input: {} }] }, { text: "Here." }) && ask(1, "go");

    expect((await send()).flatMap(({ file }) => file ?? [])).toEqual([picture]);
    Object.assign(file, { name: "notes.txt", bytes: Buffer.from("plums") });
    expect(textsOf(await send())).toContainEqual(expect.stringContaining("I could not send notes.txt"));
  });

  test("nothing is a directive in a message that has code", async () => {
    const { ask } = await startBot("teams");
    const attachments = [{ contentType: "text/html", content: "<p><code>/new</code></p>" }];
    expect(textsOf(await ask(1, "/new", { fields: { attachments } }))).toEqual(["echo: /new"]);
  });

  test("a reply goes to its chat's service URL after a restart", async () => {
    const { fake, bot, ask } = await startBot("teams");
    await ask(1, "hello", { inGroup: true, mention: true });
    await bot.restart();
    await bot.bot.send(`teams:${fake.group}`, { text: "News." });
    await bot.settle();
    expect(fake.messages.at(-1)).toMatchObject({ chat: fake.group, thread: undefined, text: "News." });
  });
});

describe("Google Chat", () => {
  test("nobody is pinged, from code either", async () => {
    const { ask, model } = await startBot("googlechat");
    model.script.push({ text: "<users/all> and `<users/123>`" });
    expect(textsOf(await ask(1, "go"))).toEqual(["<\u2060users/all> and `<\u2060users/123>`"]);
  });

  test("a person who has not written yet is reached by their id", async () => {
    const { fake, bot } = await startBot("googlechat");
    await bot.bot.send("googlechat:users/1", { text: "News." });
    await bot.settle();
    expect(textsOf(shownTo(fake, 1))).toEqual(["News."]);
  });
});

describe("any other adapter", () => {
  test("code and quotations stay marked, so that a directive in them is only text", async () => {
    const { ask, lastRequest } = await startBot("telegram");
    await ask(1, "> /think high\n\nwhat does `/new` do?");
    expect(lastRequest()).toContain("> /think high\\n\\nwhat does `/new` do?");
  });

  test("a name pings nobody, and the SDK's placeholders stay as they were written", async () => {
    const { ask, model } = await startBot("telegram");
    model.script.push({ text: "@sam <@123> {{emoji:wave}}" });
    expect(textsOf(await ask(1, "go"))).toEqual(["@\u2060sam <\u2060@\u2060123> {{\u2060emoji:wave}}"]);
  });
});
