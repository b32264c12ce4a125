import { expect, onTestFinished, test, vi } from "vitest";
import { SlowReplyNotice } from "../../src/chat/turn/model/slow-reply-notice.js";
import { attempt } from "../../src/models/providers/attempt.js";
import { never } from "../support/scratch.js";
import { modelFrom, startStrictBot, vendorsAt } from "../support/vendors.js";

const STILL_TRYING = "The model is not answering. I am still trying.";
const CLAUDE = "anthropic/claude-sonnet-4-6";

function useFakeTimers() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
}

test("the person hears of a server that hangs, and not of a model that thinks", async () => {
  let release;
  const hold = new Promise((resolve) => (release = resolve));
  async function waitingOn(ref, answer) {
    const chat = await startStrictBot([ref]);
    chat.strict.script.push({ text: ["At last."], ...answer });
    const receipt = await chat.send("hi");
    await expect.poll(() => chat.strict.requests.length).toBe(1);
    return { ...chat, receipt };
  }

  // These begin first, so that they have been quiet for the longest.
  const thinking = [
    await waitingOn(CLAUDE, { hold, holdAfter: 2 }),
    await waitingOn("openai/o3", { hold, holdAfter: 2 }),
    await waitingOn("amazon-bedrock/anthropic.claude-sonnet-4-6", { hold }),
  ];
  const hung = [
    await waitingOn(CLAUDE, { after: hold }),
    await waitingOn(CLAUDE, { hold }),
    await waitingOn("deepseek/deepseek-v4-pro", { hold, holdAfter: 2 }),
  ];
  for (const chat of hung) await expect.poll(() => chat.shown()).toEqual([STILL_TRYING]);

  release();
  await Promise.all([...thinking, ...hung].map(({ receipt }) => receipt.settled()));
  for (const chat of thinking) expect(chat.shown()).toEqual(["At last."]);
  for (const chat of hung) expect(chat.shown()).toEqual([STILL_TRYING, "At last."]);
});

test("a server that is slow to fail, and then takes the retry, is reported once within 10 s", async () => {
  useFakeTimers();
  const tell = vi.fn(async () => {});
  const slowNotice = new SlowReplyNotice(tell);
  slowNotice.noteDelta({ isThinking: true });
  await vi.advanceTimersByTimeAsync(5000);
  await slowNotice.noteFailure();
  await slowNotice.expectWait(500);
  slowNotice.noteDelta({ isThinking: true });
  expect(tell).not.toHaveBeenCalled();

  await vi.advanceTimersByTimeAsync(4000);
  expect(tell).toHaveBeenCalledOnce();
  await slowNotice.expectWait(60_000);
  expect(tell).toHaveBeenCalledOnce();
});

test.each([
  ["nothing has arrived", undefined, 180],
  ["the answer has begun", { text: "So" }, 180],
  ["the model is thinking", { isThinking: true }, 3600],
])("when %s, a silence is cut only at its limit", async (_, delta, limitS) => {
  useFakeTimers();
  const call = ({ onDelta }) => {
    if (delta) onDelta(delta);
    return never();
  };
  const model = { ...modelFrom(CLAUDE, vendorsAt("http://127.0.0.1:1")), call };
  const { signal } = new AbortController();
  const outcome = attempt({
    model,
    signal,
    params: {},
    system: "",
    messages: [],
    tools: [],
    thinking: "high",
    onDelta() {},
  });
  await vi.runAllTimersAsync();
  expect((await outcome).error).toMatchObject({ kind: "cut_off", message: `nothing arrived for ${limitS} s` });
});

const longContext = { error: { status: 429, message: "Extra usage is required for long context requests." } };
const TOO_LONG = expect.stringContaining("longer than my account");

test("without long-context access, it says why and compacts", async () => {
  const chat = await startStrictBot([CLAUDE]);
  await chat.say("lorem ipsum ".repeat(200));
  chat.strict.script.push(longContext, { text: ["They said lorem."] });

  expect(await chat.say("and?")).toEqual([TOO_LONG, "Fine."]);
  expect(JSON.stringify(chat.lastBody().messages)).toMatch(/^(?!.*ipsum).*They said lorem/);
});

test("with nothing to compact, it falls back, and does not ask again", async () => {
  const config = { agents: { defaults: { model: { primary: CLAUDE, fallbacks: ["openai/gpt-5.2"] } } } };
  const chat = await startStrictBot([CLAUDE], { config });
  chat.strict.script.push(longContext);

  expect(await chat.say("hi")).toEqual([TOO_LONG, expect.stringContaining("using openai/gpt-5.2"), "Fine."]);
  expect(chat.strict.requests.map(({ model }) => model)).toEqual(["claude-sonnet-4-6", "gpt-5.2"]);
});
