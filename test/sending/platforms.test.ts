import { discord } from "natter/discord";
import { slack } from "natter/slack";
import { telegram } from "natter/telegram";
import { scriptedModel, testBot } from "natter/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveOnLoopback } from "../../src/testing/http.js";
import { voiceNote } from "../attachments/support.js";
import { start as startDiscord } from "../channels/discord-platform.js";
import { start as startSlack } from "../channels/slack-platform.js";
import { start as startTelegram } from "../channels/telegram-platform.js";
import { call } from "../tools/support.js";
import { picture, toolThat } from "./support.js";

const PLATFORMS = {
  telegram: [telegram, startTelegram],
  discord: [discord, startDiscord],
  slack: [slack, startSlack],
};
const png = await picture();
const csv = Buffer.from("a,b\r\n--\r\n\r\n1,2\r\n");
const voice = { name: "answer.ogg", bytes: Buffer.from("OggS"), voice: true, durationMs: 1500 };

async function startOn(id, config) {
  const [create, start] = PLATFORMS[id];
  const platform = await start();
  const settings = {
    ...platform.settings,
    allowFrom: [platform.ids.member],
    pacing: false,
    streaming: { mode: "off" },
  };
  const channel = create(settings);
  const model = scriptedModel([]);
  let files = [];
  const tools = [toolThat("export", ({ attach }) => Promise.all(files.map(attach)))];
  const bot = await testBot({ model, tools, channels: [channel], config });
  onTestFinished(() => bot.stop().then(platform.close));

  /** Resolves with what the chat shows before the answer, as `[text, ...files]` for each message. */
  async function send(...given) {
    files = given;
    const before = platform.shown("member").length;
    const shown = () => platform.shown("member").slice(before);
    model.script.push(call("export"), { text: "Done." });
    platform.say("member", "export it");
    await expect.poll(() => shown().at(-1)?.text).toBe("Done.");
    return shown()
      .slice(0, -1)
      .map(({ text, files = [] }) => [text, ...files.map(({ kind, name }) => `${kind} ${name}`)]);
  }

  /** Past the outbox, which would never send what the platform refuses. */
  const sendDirectly = (chat, files, fields) =>
    channel.send({
      id: String(Math.random()),
      conversation: { id: chat, kind: "direct" },
      kind: "file",
      text: "",
      plain: false,
      signal: new AbortController().signal,
      files: files.map(({ bytes, ...facts }) => ({
        name: "a.bin",
        kind: "document",
        blob: new Blob([bytes]),
        ...facts,
      })),
      ...fields,
    });
  return { ...platform, bot, model, send, sendDirectly };
}

test.each(Object.keys(PLATFORMS))("%s shows pictures, an album, documents and a voice note", async (id) => {
  const { send, shown, refusals } = await startOn(id);
  expect(await send({ name: "one.png", bytes: png, caption: "**Sales** <b> & @everyone" })).toEqual([
    ["Sales <b> & @everyone", "image one.png"],
  ]);

  const album = Array.from({ length: 11 }, (_, i) => ({ name: `${i}.png`, bytes: png }));
  const images = album.map(({ name }) => `image ${name}`);
  expect(await send(...album, { name: "فروش 1.csv", bytes: csv }, { name: "b.csv", bytes: csv }, voice)).toEqual([
    ["", ...images.slice(0, 10)],
    ["", images[10]],
    ["", "document فروش 1.csv", "document b.csv"],
    // An app cannot post one of Slack's own clips. Slack plays the file.
    ["", `${id === "slack" ? "document" : "voice"} answer.ogg`],
  ]);

  const bytes = shown("member").flatMap(({ files = [] }) => files.map(({ bytes }) => Buffer.from(bytes)));
  expect(bytes).toEqual([...Array(12).fill(png), csv, csv, voice.bytes]);
  expect(shown("member").filter(({ pings }) => pings)).toEqual([]);
  expect(refusals()).toEqual([]);
});

test.each(Object.keys(PLATFORMS))("%s gets the text and then the audio under /voice on", async (id) => {
  const bytes = voiceNote(3);
  const server = await serveOnLoopback((_, response) => response.end(bytes));
  onTestFinished(server.close);
  const speech = { baseUrl: server.url, model: "mouth" };
  const { say, shown, refusals, model } = await startOn(id, { tools: { media: { speech } } });
  model.script.push({ text: "It is ten." });

  // Slack keeps a message that starts with a slash for itself.
  say("member", id === "slack" ? " /voice on" : "/voice on");
  await expect.poll(() => shown("member")).toHaveLength(1);
  say("member", "time?");
  await expect.poll(() => shown("member")).toHaveLength(3);
  expect(shown("member").slice(1)).toMatchObject([
    { text: "It is ten." },
    { files: [{ kind: id === "slack" ? "document" : "voice", bytes }] },
  ]);
  expect(refusals()).toEqual([]);
});

describe("Telegram", () => {
  test("a picture that it refuses as a photo goes as a document, and a long caption goes first", async () => {
    const { send, refusals } = await startOn("telegram");
    expect(await send({ name: "thin.png", bytes: await picture(210, 10) })).toEqual([["", "document thin.png"]]);
    const caption = "a".repeat(1025);
    expect(await send({ name: "a.png", bytes: png, caption })).toEqual([[caption], ["", "image a.png"]]);
    expect(refusals()).toEqual(["Bad Request: PHOTO_INVALID_DIMENSIONS"]);
  });

  test("a caption whose markup is refused goes as plain text, and then the file", async () => {
    const { send, fake } = await startOn("telegram");
    fake.failures.push({ method: "sendPhoto", status: 400, description: "Bad Request: can't parse entities" });
    expect(await send({ name: "a.png", bytes: png, caption: "**Sales**" })).toEqual([["Sales"], ["", "image a.png"]]);
  });

  test("the fake refuses an empty file, a large one, a long caption and too long an album", async () => {
    const { sendDirectly } = await startOn("telegram");
    await expect(sendDirectly("2", [{ bytes: "" }])).rejects.toThrow("non-empty");
    await expect(sendDirectly("2", [{ bytes: Buffer.alloc(50 * 2 ** 20 + 1) }])).rejects.toMatchObject({
      code: "refused",
    });
    await expect(sendDirectly("2", [{ bytes: "a" }], { text: "a".repeat(1025) })).rejects.toThrow(
      "caption is too long",
    );
    await expect(sendDirectly("2", Array(11).fill({ bytes: "a" }))).rejects.toThrow("Telegram refused");
  });
});

describe("Discord", () => {
  test("a file whose receipt is lost shows once, and a voice note that is not allowed goes as a file", async () => {
    const { send, fake } = await startOn("discord");
    fake.http.failures.push({ status: "lost" });
    expect(await send({ name: "a.csv", bytes: csv })).toEqual([["", "document a.csv"]]);
    fake.http.failures.push({ status: 400, code: 50173, message: "Cannot send voice messages in this channel" });
    expect(await send(voice)).toEqual([["", "document answer.ogg"]]);
  });

  test("the fake refuses a large file and too many", async () => {
    const { sendDirectly, chats } = await startOn("discord");
    await expect(sendDirectly(chats.member, [{ bytes: Buffer.alloc(20 * 2 ** 20 + 1) }])).rejects.toThrow("too large");
    await expect(sendDirectly(chats.member, Array(11).fill({ bytes: "a" }))).rejects.toThrow("Invalid Form Body");
  });
});

describe("Slack", () => {
  test("the answer waits for a file that Slack is still scanning, and a failed step is tried again", async () => {
    const { send, fake } = await startOn("slack");
    fake.scanMs = 100;
    fake.failures.push({ method: "files.completeUploadExternal", error: "internal_error" });
    expect(await send({ name: "a.csv", bytes: csv })).toEqual([["", "document a.csv"]]);
  });

  test("an app without files:write still answers, and its log names the scope", async () => {
    const { send, fake, bot } = await startOn("slack");
    fake.installation.scopes = fake.installation.scopes.filter((scope) => scope !== "files:write");
    expect(await send({ name: "a.csv", bytes: csv })).toEqual([[expect.stringMatching(/^I could not send a.csv/)]]);
    expect(bot.logs.map(({ msg }) => msg)).toContainEqual(expect.stringContaining("lacks the scope files:write"));
  });

  test("a file reaches a thread, and a person who is named by their id", async () => {
    const { sendDirectly, fake } = await startOn("slack");
    const { ts } = fake.chats.add("CGROUP", { user: "UMEMBER", text: "a thread" }).record;
    await sendDirectly("", [{ bytes: "a" }], { conversation: { id: "CGROUP", kind: "thread", threadId: ts } });
    await sendDirectly("UGUEST", [{ bytes: "a" }]);
    expect(fake.shown("CGROUP")).toMatchObject([{ record: { thread_ts: ts }, files: [{ name: "a.bin" }] }]);
    expect(fake.shown("DUGUEST")).toMatchObject([{ files: [{ name: "a.bin" }] }]);
    await expect(sendDirectly("UGUEST", [{ bytes: "" }])).rejects.toThrow("invalid_arguments");
  });
});
