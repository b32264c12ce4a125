import { randomBytes } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { answerLines } from "../../src/cli/terminal/piped.js";
import { fetchFile } from "../../src/server/api/files.js";
import { startGateway, WRITER } from "../gateway/support.js";
import { openTerminal } from "../terminal/support.js";
import { sending } from "./support.js";

test("a client fetches a file in chunks, from its own chat only, for as long as it is kept", async () => {
  const bytes = randomBytes(2 ** 21 + 1);
  const bot = await startGateway({ files: { "a.bin": bytes } });
  const [owner, other] = await Promise.all([bot.join(), bot.join({ token: WRITER })]);
  bot.model.script.push(sending("a.bin"), { text: "Done." });
  await owner.say("send it");
  await other.say("hello");

  const { messages } = await owner.call("chat.history", {});
  expect(messages[1]).toMatchObject({ kind: "file", files: [{ name: "a.bin", sizeBytes: bytes.length }] });
  const at = { chat: "main", seq: 2, index: 0 };
  expect(bytes.equals(Buffer.from(await (await fetchFile(owner, at)).arrayBuffer()))).toBe(true);
  await expect(fetchFile(other, at)).rejects.toMatchObject({ code: "no_such_file" });

  rmSync(join(bot.stateDir, "outbox"), { recursive: true });
  await expect(fetchFile(owner, at)).rejects.toThrow("a.bin is no longer kept.");
});

test("the terminal saves a file and says where, on a screen and in a pipe", async () => {
  const bot = await startGateway({ files: { "a.csv": "1,2" } });
  const savedAt = (text) => {
    const [, path] = /The figures\n+📎 (.*a\.csv)\n/.exec(text);
    onTestFinished(() => rmSync(dirname(dirname(path)), { recursive: true }));
    return path;
  };
  const script = [sending(["a.csv", "The figures"]), { text: "Done." }];
  bot.model.script.push(...script, ...script);

  const { type, shows, screen } = await openTerminal(bot);
  type("send it\r");
  await shows("Done.");
  const path = savedAt(screen.text);
  await expect.poll(() => readFileSync(path, "utf8")).toBe("1,2");

  const output = new PassThrough();
  await answerLines(await bot.join(), "piped", { input: Readable.from(["send it\n"]), output });
  expect(readFileSync(savedAt(String(output.read())), "utf8")).toBe("1,2");
});
