import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { startGateway } from "../gateway/support.js";
import { env } from "../sandbox/support.js";
import { picture, sending, toolThat } from "../sending/support.js";
import { call } from "../tools/support.js";
import { openApp, seriousFaults } from "./support.js";

const PAGE = "<script>alert(1)</script>";
// A WAV header for 8,000 one-byte samples a second, and one second of them.
const WAV_HEADER = "52494646641f000057415645666d74201000000001000100401f0000401f00000100080064617461401f0000";

test("pictures show as an album, a voice note plays, and any other file is only ever downloaded", async () => {
  const files = [
    { name: "a.png", bytes: await picture(40, 30), caption: "Two **charts**" },
    { name: "b.png", bytes: await picture(50, 30) },
    {
      name: "answer.wav",
      bytes: Buffer.concat([Buffer.from(WAV_HEADER, "hex"), Buffer.alloc(8000, 128)]),
      voice: true,
    },
    { name: "page.html", bytes: Buffer.from(PAGE) },
  ];
  const bot = await startGateway({ tools: [toolThat("export", ({ attach }) => Promise.all(files.map(attach)))] });
  const page = await openApp(bot);
  bot.model.script.push(call("export"), { text: "Done." });
  await page.send("show me");

  const album = page.locator(".message.file").first();
  const widths = () => album.locator("img").evaluateAll((images) => images.map((it) => it.naturalWidth));
  await expect.poll(widths).toEqual([40, 50]);
  expect(await album.locator("strong").innerText()).toBe("charts");
  await expect.poll(() => page.locator("audio").evaluate((audio) => audio.duration)).toBe(1);

  const [download] = await Promise.all([page.waitForEvent("download"), page.button("Download page.html").click()]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual(["page.html", PAGE]);
  expect(await seriousFaults(page)).toEqual([]);
});

test("under /voice auto, a recording is answered with the text and a voice note that plays, also after a reload", async () => {
  const tone = execFileSync("ffmpeg", "-v error -f lavfi -i sine=d=2 -c:a libopus -f ogg -".split(" "));
  const server = await serveOnLoopback(({ url }, response) =>
    url.endsWith("/speech") ? response.end(tone) : sendJson(response, 200, { text: "what time is it" }),
  );
  onTestFinished(server.close);
  const endpoint = { baseUrl: `${server.url}/v1`, model: "any" };
  const bot = await startGateway({ config: { tools: { media: { audio: endpoint, speech: endpoint } } } });
  const page = await openApp(bot);
  bot.model.script.push({ text: "Hello." }, { text: "It is ten." });
  await page.send("/voice auto");
  await page.send("hi");
  await expect.poll(page.shown).toContain("Hello.");

  await page.locator("[type=file]").setInputFiles({ name: "note.ogg", mimeType: "audio/ogg", buffer: tone });
  await page.send("");
  const seconds = () =>
    page.locator(".message.file audio").evaluateAll((all) => all.map(({ duration }) => Math.round(duration)));
  await expect.poll(seconds).toEqual([2]);
  expect(bot.lastRequest().body.messages.at(-1).content).toContain("what time is it");
  expect(await page.shown()).toContain("It is ten.");
  await page.reload();
  await expect.poll(seconds).toEqual([2]);
});

test("a spreadsheet is read, and the picture that a command makes of it is shown", async () => {
  const bot = await startGateway({ env, files: { "drawn.png": await picture(40, 30) } });
  const page = await openApp(bot);
  bot.model.respond = ({ body: { messages } }) => {
    const { role, content } = messages.at(-1);
    const [path] = /inbox\/[\w.-]+\.xlsx/.exec(content) ?? [];
    if (role === "user") return call("run", { command: `test -s ${path} && cp drawn.png chart.png` });
    return content.includes("chart.png") ? { text: "There it is." } : sending("chart.png");
  };
  await page.locator("[type=file]").setInputFiles("test/fixtures/documents/book.xlsx");
  await page.send("Chart this");

  await expect.poll(page.shown).toContain("There it is.");
  expect(JSON.stringify(bot.model.requests[0].body)).toMatch(/1,?214\.6/);
  await expect.poll(() => page.locator(".message.file img").evaluate((it) => it.naturalWidth)).toBe(40);
});
