import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { FencedSession } from "../../src/chat/turn/fenced-session.js";
import { startBot } from "../support/bot.js";
import { BACKENDS, merge, STRANGER } from "../support/world.js";
import { documentOf, OPEN_TO_ALL, photo, SEEING } from "./support.js";

const REFUSED = [en.failure.own_daily_budget];

/** A stranger, who has had one answer and is left with this much of the default 200,000 tokens. */
async function startWithStranger(backend, tokensLeft) {
  const chat = await startBot({ backend, config: merge(OPEN_TO_ALL, SEEING) });
  const say = (text, fields) => chat.say(text, { from: STRANGER, ...fields });
  chat.model.script.push({ text: "First.", usage: { prompt_tokens: 10, completion_tokens: 199_990 - tokensLeft } });
  chat.model.respond = () => ({ text: "Answered.", usage: { prompt_tokens: 10, completion_tokens: 10 } });
  await say("hello");
  return { ...chat, say, fetches: () => chat.telegram.calls.filter(({ method }) => method === "getFile").length };
}

/** Makes a function that gives the history which the latest turn began with. */
function watchHistory() {
  const open = FencedSession.open;
  let history;
  const spy = vi.spyOn(FencedSession, "open").mockImplementation(async (...args) => {
    const session = await open(...args);
    history = session.history;
    return session;
  });
  onTestFinished(() => spy.mockRestore());
  return () => history;
}

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test.each([0, 300, 2000])("with %i tokens left, a stranger's files are neither fetched nor stored", async (left) => {
    const chat = await startWithStranger(backend, left);
    const picture = documentOf(chat, "a.jpg", "image/jpeg", await photo().toBuffer());
    const text = documentOf(chat, "a.txt", "text/plain", "word ".repeat(5000));
    expect(await chat.say(undefined, { document: picture })).toEqual(REFUSED);
    // They have been told.
    expect(await chat.say(undefined, { document: text })).toEqual([]);
    expect(chat.fetches()).toBe(0);
    expect(existsSync(join(chat.stateDir, "attachments"))).toBe(false);
  });

  test("a stranger with room left has a file read, even after a refusal", async () => {
    const chat = await startWithStranger(backend, 5000);
    expect(await chat.say("word ".repeat(5000))).toEqual(REFUSED);
    const document = documentOf(chat, "a.txt", "text/plain", "a short note");
    expect(await chat.say(undefined, { document })).toEqual(["Answered."]);
    expect(chat.lastRequest().said).toContain("a short note");
  });

  test("a refusal reads no more for the refusals before it, and the conversation goes on without them", async () => {
    const chat = await startWithStranger(backend, 0);
    const history = watchHistory();
    for (const told of [REFUSED, []]) expect(await chat.say("unwanted")).toEqual(told);
    const early = history();
    for (let i = 0; i < 5; i += 1) expect(await chat.say("unwanted")).toEqual([]);
    expect(history()).toEqual(early);
    expect(JSON.stringify(early)).not.toContain("unwanted");

    await chat.restart({ budgets: { stranger: {} } });
    expect(await chat.say("again")).toEqual(["Answered."]);
    const sent = JSON.stringify(chat.lastRequest().body.messages);
    expect(sent).toMatch(/hello.*First\..*again/);
    expect(sent).not.toContain("unwanted");
  });

  test("a refusal that is taken back stays unread, and so does the taking back", async () => {
    const chat = await startWithStranger(backend, 1000);
    const history = watchHistory();
    expect(await chat.say("unwanted")).toEqual(REFUSED);
    expect(await chat.say("/undo")).toEqual([en.session.undone("unwanted")]);
    expect(await chat.say("again")).toEqual([]);
    const read = history().filter(({ type }) => type !== "withdrawn");
    expect(read.map(({ type }) => type)).toEqual(["user", "assistant"]);
  });

  test("turns that the provider rejected are not read again", async () => {
    const chat = await startBot({ backend });
    const history = watchHistory();
    chat.model.script.push({ error: { status: 400 } }, { error: { status: 400 } });
    for (let i = 0; i < 2; i += 1) expect(await chat.say("unwanted")).toEqual([en.failure.rejected]);
    expect(await chat.say("hello")).toEqual(["echo: hello"]);
    expect(JSON.stringify(history())).not.toContain("unwanted");
  });
});
