import { describe, expect, onTestFinished, test } from "vitest";
import { spokenText } from "../../src/agent/attachments/synthesis.js";
import { en } from "../../src/base/texts/en.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { startBot } from "../support/bot.js";
import { latch } from "../support/scratch.js";
import { BACKENDS, MEMBER, OWNER } from "../support/world.js";
import { voiceNote } from "./support.js";

const A_MINUTE = voiceNote(60);

/** The model and transcription are free, so all that is spent is spent on speech. */
async function startSpeakingBot({ backend, speech, budgets = {} } = {}) {
  const [requests, script] = [[], []];
  const server = await serveOnLoopback(async ({ url, headers }, response, sent) => {
    if (url === "/v1/audio/transcriptions") return sendJson(response, 200, { text: "hi", usage: { seconds: 1 } });
    requests.push({ url, key: headers.authorization, type: headers["content-type"], ...JSON.parse(sent) });
    const { status = 200, body = A_MINUTE, after } = script.shift() ?? {};
    await after;
    response.writeHead(status).end(body);
  });
  onTestFinished(server.close);

  const baseUrl = `${server.url}/v1`;
  const models = ["smart", "deep"].map((id) => ({ id, cost: { input: 0, output: 0 } }));
  const media = {
    audio: { baseUrl, model: "ears", cost: { perMinute: 0 } },
    speech: { baseUrl, apiKey: "speech-key-123", model: "mouth", ...speech },
  };
  const config = { budgets, models: { providers: { mock: { models } } }, tools: { media } };
  const chat = await startBot({ backend, config });
  chat.model.respond = () => ({ text: "It is **ten**.", usage: { prompt_tokens: 10, completion_tokens: 10 } });
  const voiceNotes = () => chat.telegram.calls.filter(({ method }) => method === "sendVoice");
  return { ...chat, requests, script, voiceNotes };
}

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("under /voice on, the text goes first, and the voice note follows even across a restart", async () => {
    const chat = await startSpeakingBot({ backend });
    await chat.say("time?");
    expect(await chat.say("/voice on")).toEqual(["Voice mode set to on."]);
    expect(chat.requests).toEqual([]);

    const release = latch();
    chat.script.push({ after: release });
    await chat.send("and now?");
    await expect.poll(() => chat.requests).toHaveLength(1);
    await expect.poll(() => chat.shown(OWNER).at(-1)).toContain("ten");
    await chat.stop({ graceMs: 0 });
    release.open();
    await chat.restart();

    await expect.poll(chat.voiceNotes).toHaveLength(1);
    expect(chat.model.requests).toHaveLength(2);
    expect(chat.requests.at(-1)).toEqual({
      url: "/v1/audio/speech",
      key: "Bearer speech-key-123",
      type: "application/json",
      model: "mouth",
      voice: "alloy",
      input: "It is ten.",
      response_format: "opus",
    });
  });

  test("speech is paid for within the budget, and past it the text is still sent", async () => {
    const speech = { mode: "on", cost: { perMillionChars: 1000 } };
    const chat = await startSpeakingBot({ backend, speech, budgets: { sender: { daily: { usd: 0.025 } } } });
    for (const _ of [1, 2]) await chat.say("time?", { from: MEMBER });
    const sent = await chat.say("time?", { from: MEMBER });

    expect([sent[0], sent.at(-1)]).toEqual([expect.stringContaining("ten"), en.voice.overBudget]);
    expect([chat.requests.length, chat.voiceNotes().length]).toEqual([2, 2]);
    expect((await chat.say("/usage cost", { from: MEMBER }))[0]).toMatch(/Today.*\$0\.02/);
  });
});

test("under auto, only a question by voice is answered by voice, and a price by the minute takes the audio's length", async () => {
  const chat = await startSpeakingBot({ speech: { cost: { perMinute: 0.25 } } });
  await chat.say("/voice auto");
  await chat.say("time?");
  expect(chat.voiceNotes()).toEqual([]);
  await chat.say(undefined, { voice: chat.telegram.upload(voiceNote(1)) });
  expect(chat.voiceNotes()).toHaveLength(1);
  expect((await chat.say("/usage cost"))[0]).toMatch(/Today.*\$0\.25/);
});

test("an endpoint that refuses, or sends no audio, costs the person a sentence and not the answer", async () => {
  const chat = await startSpeakingBot({ speech: { mode: "on" } });
  for (const answer of [{ status: 400 }, { body: "<html>" }]) {
    chat.script.push(answer);
    expect(await chat.say("time?")).toEqual([expect.stringContaining("ten"), en.voice.failed]);
  }
  expect(chat.voiceNotes()).toEqual([]);
});

test("/stop ends the speaking, and the answer stays in the conversation", async () => {
  const chat = await startSpeakingBot({ speech: { mode: "on" } });
  const release = latch();
  chat.script.push({ after: release });
  await chat.send("time?");
  await expect.poll(() => chat.requests).toHaveLength(1);
  await chat.say("/stop");
  release.open();
  await chat.say("/voice off and now?");
  expect(chat.voiceNotes()).toEqual([]);
  expect(chat.lastRequest().body.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
});

test("a secret in an answer is not read out", async () => {
  const chat = await startSpeakingBot({ speech: { mode: "on" } });
  chat.model.script.push({ text: "It is speech-key-123" });
  await chat.say("key?");
  expect(chat.requests[0].input).toMatch(/^It is (?!speech-key)/);
});

test("where speech is not set up, /voice says so", async () => {
  const chat = await startBot();
  expect((await chat.say("/voice on"))[0]).toContain(en.voice.notSetUp);
});

test("code and addresses are not read out, and a long answer ends with a sentence that fits", async () => {
  const { signal } = new AbortController();
  const { text } = await spokenText("See [this](https://a.example/x) or https://b.example/y?z\n\n```\nls\n```", signal);
  expect(text).toBe("See this or b.example");
  expect(await spokenText("Tea is good. ".repeat(400), signal)).toEqual({
    text: "Tea is good. ".repeat(307).trim(),
    isCut: true,
  });
});
