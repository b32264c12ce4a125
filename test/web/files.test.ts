import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { picture, toolThat } from "../sending/support.js";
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
