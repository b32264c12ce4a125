import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Semaphore } from "../../src/base/semaphore.js";
import { en } from "../../src/base/texts/en.js";
import { startBot } from "../support/bot.js";
import { latch } from "../support/scratch.js";
import { BACKENDS, STRANGER } from "../support/world.js";
import { documentOf, endlessPdf, NO_READ, OPEN_TO_ALL, pdf } from "./support.js";

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("of a crowd's large files only seven are fetched at once, a small one goes ahead, and all are answered", async () => {
    const chat = await startBot({ backend, config: OPEN_TO_ALL });
    chat.model.respond = () => ({ text: "Answered." });
    const people = Array.from({ length: 12 }, (_, i) => 100 + i);
    const large = { ...documentOf(chat, "large.txt", "text/plain", "large"), file_size: 19_000_000 };
    const release = latch();
    let fetches = 0;
    chat.telegram.beforeCall = async (method, { file_id }) => {
      if (method !== "getFile" || file_id !== large.file_id) return;
      fetches += 1;
      await release;
    };

    const receipts = await Promise.all(people.map((from) => chat.send(undefined, { from, document: large })));
    await expect.poll(() => fetches).toBeGreaterThanOrEqual(7);
    const small = documentOf(chat, "small.txt", "text/plain", "small");
    expect(await chat.say(undefined, { document: small })).toEqual(["Answered."]);
    expect(fetches).toBe(7);
    expect(readdirSync(chat.stateDir).filter((name) => name.endsWith(".tmp"))).toEqual([]);

    release.open();
    await Promise.all(receipts.map((receipt) => receipt.settled()));
    expect(people.map((person) => chat.shown(person))).toEqual(people.map(() => ["Answered."]));
  });
});

test("one guest's endless PDFs in many topics hold up nobody else's file", async () => {
  const chat = await startBot({ config: { channels: { telegram: { groups: { "*": { requireMention: false } } } } } });
  const document = documentOf(chat, "endless.pdf", "application/pdf", endlessPdf());
  const forum = { id: -100, type: "supergroup", title: "Forum", is_forum: true };
  for (let topic = 1; topic <= 6; topic += 1) {
    const place = { chat: forum, is_topic_message: true, message_thread_id: topic };
    await chat.send("read this", { from: STRANGER, ...place, document });
  }
  const fetches = () => chat.telegram.calls.filter(({ method }) => method === "getFile");
  await expect.poll(fetches).not.toEqual([]);

  const honest = documentOf(chat, "bill.pdf", "application/pdf", pdf("Total due 42"));
  expect(await chat.say(undefined, { document: honest })).toEqual([expect.stringContaining("Total due 42")]);
  expect([fetches().length, chat.shown(forum.id)]).toEqual([2, []]);
  await chat.stop({ graceMs: 0 });
});

test.each([
  ["UTF-16 with Windows line ends", Buffer.from(`\uFEFFa${"\r\n".repeat(200_000)}b`, "utf16le")],
  ["three-byte characters", Buffer.from("漢".repeat(200_000))],
  ["four-byte characters", Buffer.from(`a${"😀".repeat(200_000)}`)],
])("a long file in %s, of which only the start is read, is called cut and not garbled", async (_, bytes) => {
  const chat = await startBot({ config: NO_READ });
  chat.model.respond = () => ({ text: "Answered." });
  const document = documentOf(chat, "a.txt", "text/plain", bytes);
  expect(await chat.say(undefined, { document })).toEqual([en.attachment.cut("a.txt"), "Answered."]);
});

test("a waiter that gives up, and work that fails, leave the whole capacity to others", async () => {
  const semaphore = new Semaphore(2);
  const [patient, impatient] = [new AbortController(), new AbortController()];
  const release = latch();
  const failing = semaphore.run(2, patient.signal, () => release.then(() => Promise.reject(new Error("failed"))));
  const waiting = semaphore.run(1, impatient.signal, async () => "started");

  impatient.abort(new Error("stopped"));
  await expect(waiting).rejects.toThrow("stopped");
  release.open();
  await expect(failing).rejects.toThrow("failed");
  expect(await semaphore.run(2, patient.signal, async () => "started")).toBe("started");
});
