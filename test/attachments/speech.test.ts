import { expect, onTestFinished, test } from "vitest";
import { listedPrice } from "../../src/agent/attachments/speech-price.js";
import { en } from "../../src/base/texts/en.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { startBot } from "../support/bot.js";
import { latch } from "../support/scratch.js";
import { BACKENDS, MEMBER, OTHER_MEMBER } from "../support/world.js";
import { voiceNote } from "./support.js";

const FORMATS = /\.(flac|mp3|mp4|mpeg|mpga|m4a|ogg|wav|webm)$/;
const A_MINUTE = voiceNote(60, 200_000);
const ANSWERED = ["Answered."];
const FAILED = [en.attachment.not_transcribed(en.attachment.unnamed)];

const heard = (usage, text = "hello") => ({ body: { text, usage } });
const lasting = (seconds, text) => heard({ type: "duration", seconds }, text);
const dollarsADay = (usd, scope = "sender") => ({ [scope]: { daily: { usd } } });

/** The model is free, so all that is spent is spent on transcription. The endpoint takes only OpenAI's formats. */
async function startListeningBot({ backend, cost, budgets = {} } = {}) {
  const [uploads, script] = [[], []];
  const server = await serveOnLoopback(async ({ url, headers }, response, sent) => {
    const form = await new Response(sent, { headers }).formData();
    const file = form.get("file");
    uploads.push([url, headers.authorization, form.get("model"), file.name, file.size]);

    const answer = FORMATS.test(file.name) ? (script.shift() ?? heard()) : { status: 400 };
    await answer.after;
    sendJson(response, answer.status ?? 200, answer.body ?? {}, answer.headers);
  });
  onTestFinished(server.close);

  const models = ["smart", "deep"].map((id) => ({ id, cost: { input: 0, output: 0 } }));
  const audio = { baseUrl: `${server.url}/v1`, apiKey: "speech-key", model: "ears", cost };
  const chat = await startBot({
    backend,
    config: { budgets, models: { providers: { mock: { models } } }, tools: { media: { audio } } },
  });
  chat.model.respond = () => ({ text: "Answered.", usage: { prompt_tokens: 10, completion_tokens: 10 } });

  return {
    ...chat,
    uploads,
    script,
    speak: (options) => chat.say(undefined, { voice: chat.telegram.upload(A_MINUTE), ...options }),
    spentToday: async () => (await chat.say("/usage cost"))[0].match(/Today.*/)[0],
    budgetLeft: async () => (await chat.say("/status"))[0].match(/💰.*/)[0],
  };
}

test("a voice note is transcribed by the configured endpoint, and its words are not directives", async () => {
  const chat = await startListeningBot();
  chat.script.push(heard({ in_a_shape: "of its own" }, "/stop the timer"));

  expect(await chat.speak()).toEqual(ANSWERED);
  expect(chat.uploads).toEqual([["/v1/audio/transcriptions", "Bearer speech-key", "ears", "voice.ogg", 200_000]]);
  expect(chat.lastRequest().said).toContain("[A voice note says:]\n/stop the timer");
});

test("audio is uploaded under an extension that the endpoint knows, whatever the platform calls it", async () => {
  const chat = await startListeningBot();
  for (const [mime_type, file_name, sentAs] of [
    ["audio/x-flac", "a", "voice.flac"],
    ["audio/vnd.wave", "a", "voice.wav"],
    ["audio/webm;codecs=opus", "a", "voice.webm"],
    ["audio/mpeg", "a", "voice.mp3"],
    ["audio/aac", "a.m4a", "voice.m4a"],
    ["application/octet-stream", "a.OPUS", "voice.ogg"],
  ]) {
    const document = { ...chat.telegram.upload(Buffer.from("x")), mime_type, file_name };
    expect(await chat.say(undefined, { document }), mime_type).toEqual(ANSWERED);
    expect(chat.uploads.at(-1)).toContain(sentAs);
  }
});

test("a busy endpoint is asked again, a refusal is final, and neither is charged", async () => {
  const chat = await startListeningBot({ cost: { perMinute: 0.25 }, budgets: dollarsADay(1) });
  const busy = (status) => ({ status, headers: { "retry-after": "0" } });

  chat.script.push(busy(429), busy(503), lasting(60), { status: 400 }, busy(500), busy(500), busy(500));
  expect([await chat.speak(), await chat.speak(), await chat.speak()]).toEqual([ANSWERED, FAILED, FAILED]);
  expect(chat.uploads).toHaveLength(7);
  expect(await chat.budgetLeft()).toContain("$0.75 of $1.00");
});

test("each attempt whose answer was lost is charged, and none is made that the cap has no room for", async () => {
  const chat = await startListeningBot({ cost: { perMinute: 0.25 }, budgets: dollarsADay(1) });
  chat.script.push({ status: 504 }, { status: 504 }, lasting(60), { status: 504 });

  expect(await chat.speak({ from: MEMBER })).toEqual(ANSWERED);
  expect(await chat.speak({ from: MEMBER })).toEqual([en.failure.own_daily_budget]);
  expect(chat.uploads).toHaveLength(4);
});

test.each([
  [{ perMinute: 0.5 }, lasting(90), "$0.75"],
  [{ input: 600, output: 1000 }, heard({ type: "tokens", input_tokens: 1000, output_tokens: 50 }), "$0.65"],
])("at a price of %j, the ledger has what the endpoint reports", async (cost, answer, spent) => {
  const chat = await startListeningBot({ cost });
  chat.script.push(answer);
  await chat.speak();
  expect(await chat.spentToday()).toContain(spent);

  // A budget that is set later counts it too.
  await chat.restart({ budgets: dollarsADay(0.6) });
  const voice = chat.telegram.upload(voiceNote(1));
  expect(await chat.speak({ voice })).toContain(en.failure.own_daily_budget);
  expect(await chat.budgetLeft()).toContain("$0.00 of");
});

test("a cap in dollars stops transcription, also of notes with no words in them", async () => {
  const chat = await startListeningBot({ cost: { perMinute: 0.4 }, budgets: dollarsADay(1) });
  chat.script.push(lasting(60, ""), lasting(60, ""));
  await chat.speak({ from: MEMBER });
  await chat.speak({ from: MEMBER });

  expect(await chat.speak({ from: MEMBER })).toEqual([en.failure.own_daily_budget]);
  expect(chat.uploads).toHaveLength(2);
  expect(await chat.spentToday()).toContain("$0.80");
});

test.each(BACKENDS)("on %s, a long recording in a small file cannot pass a cap", async (backend) => {
  const budgets = { people: { [`telegram:${MEMBER}`]: { daily: { tokens: 200_000 } } }, ...dollarsADay(0.1) };
  const chat = await startListeningBot({ backend, budgets });
  const twoHours = voiceNote(7200);
  expect(twoHours.length).toBeLessThan(200_000);

  for (const from of [MEMBER, OTHER_MEMBER]) {
    expect(await chat.speak({ from, voice: chat.telegram.upload(twoHours) })).toEqual([en.failure.exceeds_budget]);
  }
  expect(chat.uploads).toEqual([]);
});

test.each([
  ["a cap", { perMinute: 0.25 }, [en.attachment.unknown_length(en.attachment.unnamed)]],
  ["a cap that it costs nothing against", { perMinute: 0 }, ANSWERED],
])("a recording of unknown length, under %s", async (_, cost, replies) => {
  const chat = await startListeningBot({ cost, budgets: dollarsADay(1) });
  expect(await chat.speak({ voice: chat.telegram.upload(Buffer.alloc(1000)) })).toEqual(replies);
  expect(chat.uploads).toHaveLength(replies === ANSWERED ? 1 : 0);
});

test("two notes at once cannot share the room for one", async () => {
  const chat = await startListeningBot({ cost: { perMinute: 0.6 }, budgets: dollarsADay(1, "agent") });
  const after = latch();
  chat.script.push({ ...lasting(60), after });

  const first = chat.speak({ from: MEMBER });
  await expect.poll(() => chat.uploads).toHaveLength(1);
  const second = await chat.send(undefined, { from: OTHER_MEMBER, voice: chat.telegram.upload(A_MINUTE) });
  await chat.say("/status");
  after.open();

  await Promise.all([first, second.settled()]);
  expect(chat.shown(OTHER_MEMBER)).toEqual([en.failure.shared_daily_budget]);
  expect(chat.uploads).toHaveLength(1);
});

test("with no price or no report, a cap counts an estimate, and the ledger claims no cost", async () => {
  const chat = await startListeningBot({ budgets: dollarsADay(0.01) });
  expect(await chat.speak({ from: MEMBER })).toEqual(ANSWERED);
  expect(await chat.speak({ from: MEMBER })).toEqual([en.failure.own_daily_budget]);
  await expect.poll(chat.shown).toEqual([expect.stringContaining("running out")]);
  expect((await chat.say("/usage cost"))[0]).toContain(en.usage.unpriced(1));
});

test("a transcription that is stopped is charged its estimate", async () => {
  const chat = await startListeningBot({ cost: { perMinute: 0.25 }, budgets: dollarsADay(1) });
  chat.script.push({ after: latch() });
  await chat.send(undefined, { voice: chat.telegram.upload(A_MINUTE) });
  await expect.poll(() => chat.uploads).toHaveLength(1);
  await chat.say("/stop");
  await expect.poll(chat.budgetLeft).toContain("$0.75 of $1.00");
});

test.each([{ input: 1 }, { perMinute: 1, output: 1 }])("a price of %j stops the start", async (cost) => {
  await expect(startListeningBot({ cost })).rejects.toThrow("audio.cost: needs either perMinute, or input and output");
});

test("the bundled table prices a vendor's own server, and no other that uses its model's name", () => {
  const at = (baseUrl, model) => listedPrice({ baseUrl, model });
  expect(at("https://api.openai.com/v1", "whisper-1")).toEqual({ perMinute: 0.006 });
  expect(at("https://api.openai.com/v1", "gpt-4o-transcribe")).toEqual({ input: 6, output: 10 });
  expect(at("http://127.0.0.1:8000/v1", "whisper-1")).toBeUndefined();
});
