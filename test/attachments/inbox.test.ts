import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineChannel, defineTool, NatterError } from "natter";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { safeName } from "../../src/agent/attachments/inbox.js";
import { renderPlainText } from "../../src/base/markdown/rich-text.js";
import { en } from "../../src/base/texts/en.js";
import { eraseFiles, keepFile, listFiles } from "../../src/state/files/quota.js";
import { startBot } from "../support/bot.js";
import { latch, scratchFolder } from "../support/scratch.js";
import { BACKENDS, MEMBER, merge, OTHER_MEMBER, OWNER } from "../support/world.js";
import { storeOf } from "../usage/support.js";
import { documentOf, photo, SEEING, savedPath } from "./support.js";

const GROUP = { id: -100, type: "supergroup", title: "Team" };
const IN_GROUPS = {
  channels: { telegram: { groupPolicy: "open", groups: { [GROUP.id]: { requireMention: false } } } },
};
/** What a small file counts as. */
const ONE = 64_000;
const roomFor = (pool, perSender, total) => ({
  tools: { media: { quotas: { [pool]: { perSenderBytes: perSender * ONE, totalBytes: total * ONE } } } },
});

const filesIn = (folder) => (existsSync(folder) ? readdirSync(folder, { recursive: true }) : []);

async function start(options) {
  const chat = await startBot(options);
  chat.model.respond = () => ({ text: "Answered." });
  const text = (name) => ({ document: documentOf(chat, `${name}.txt`, "text/plain", name) });
  return {
    ...chat,
    text,
    sendText: (name, options) => chat.say(undefined, { ...text(name), ...options }),
    /** The names that the files in every inbox were sent under. */
    kept: () =>
      [join(chat.stateDir, "spaces"), chat.workspace]
        .flatMap(filesIn)
        .flatMap((path) => /inbox.(\w+)/.exec(path)?.[1] ?? [])
        .sort(),
  };
}

test.each([
  [{ name: "Q1 sales (final).XLSX" }, "Q1-sales-final-t.xlsx"],
  [{ name: "../../AGENTS.md" }, "AGENTS-t.md"],
  [{ name: "-rf $(id);\n\u202Ex.tar.gz" }, "rf-id-x-t.tar.gz"],
  [{ name: "گزارش سال.csv" }, "گزارش-سال-t.csv"],
  [{ name: ".env" }, "file-t.env"],
  [{ name: `${"漢".repeat(300)}.txt` }, `${"漢".repeat(40)}-t.txt`],
  [{ mediaType: "image/jpeg" }, "image-t.jpg"],
  [{ mediaType: "audio/ogg; codecs=opus" }, "audio-t.ogg"],
  [{ name: "scan", mediaType: "application/pdf" }, "scan-t.pdf"],
])("%j is kept as %s", (attachment, name) => {
  expect(safeName(attachment, "t")).toBe(name);
});

test("a file that cannot be read is kept too, and the next turn knows where", async () => {
  const chat = await start();
  const document = documentOf(chat, "clip.mp4", "video/mp4", "frames");
  expect(await chat.say(undefined, { document })).toEqual([en.attachment.unsupported("clip.mp4")]);
  expect(chat.model.requests).toEqual([]);
  await chat.say("convert it");
  expect(readFileSync(join(chat.workspace, savedPath(chat)), "utf8")).toBe("frames");
});

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("a 200 KB CSV is kept whole, can be read to its end, and leaves the space's own room alone", async () => {
    const chat = await start({ backend, config: { tools: { maxSpaceBytes: 50_000 } } });
    const csv = Array.from({ length: 12_000 }, (_, i) => `${i + 1},tea,12.50,EUR\r\n`).join("");
    const document = documentOf(chat, "sales.csv", "application/vnd.ms-excel", csv);
    expect(await chat.say(undefined, { from: MEMBER, document })).toEqual(["Answered."]);

    const path = savedPath(chat);
    const [space] = readdirSync(join(chat.stateDir, "spaces"));
    expect(path).toMatch(/^inbox\/sales-\w+\.csv$/);
    expect(readFileSync(join(chat.stateDir, "spaces", space, path), "utf8")).toBe(csv);

    const calls = [
      { name: "read", input: { path, offset: 12_000 } },
      { name: "write", input: { path: "sum.md", content: "Tea." } },
    ];
    chat.model.script.push({ calls });
    await chat.say("and the last row?", { from: MEMBER });
    const results = chat.lastRequest().body.messages.filter(({ role }) => role === "tool");
    expect(results.map(({ content }) => content.trim())).toEqual(["12000,tea,12.50,EUR", "Wrote 4 bytes to sum.md."]);
  });

  test("in a group each file is its sender's, who can be erased alone", async () => {
    const chat = await start({ backend, config: IN_GROUPS });
    for (const from of [MEMBER, OTHER_MEMBER, MEMBER]) await chat.sendText("same", { from, chat: GROUP });
    await chat.sendText("private", { from: MEMBER });
    expect(chat.kept()).toEqual(["private", "same", "same"]);

    const disk = { store: await storeOf(chat), stateDir: chat.stateDir };
    await eraseFiles(disk, { person: `telegram:${MEMBER}` });
    const [left, ...others] = await listFiles(disk.store, "received");
    expect([chat.kept(), left.person, others]).toEqual([["same"], `telegram:${OTHER_MEMBER}`, []]);
    await eraseFiles(disk, { session: left.session });
    expect(chat.kept()).toEqual([]);
  });

  test("a sender's oldest go for their own quota, and anyone's oldest for the total", async () => {
    const chat = await start({ backend, config: roomFor("received", 2, 3) });
    await chat.sendText("a", { from: OTHER_MEMBER });
    for (const name of ["b", "c", "d"]) await chat.sendText(name, { from: MEMBER });
    expect(chat.kept()).toEqual(["a", "c", "d"]);

    await chat.restart();
    await chat.sendText("e");
    expect(chat.kept()).toEqual(["c", "d", "e"]);
  });

  test("a file that a waiting turn needs stays, and one that then has no room is still read", async () => {
    const chat = await start({ backend, config: roomFor("received", 1, 1) });
    const release = latch();
    chat.model.script.push({ text: "Done.", after: release });
    const slow = await chat.send(undefined, { from: MEMBER, ...chat.text("a") });
    await chat.untilModelIsAsked();

    expect(await chat.sendText("b")).toEqual([en.attachment.no_room("b.txt"), "Answered."]);
    expect(chat.lastRequest().said).toContain("says:]\nb\n");
    expect(chat.kept()).toEqual(["a"]);

    release.open();
    await slow.settled();
    await chat.sendText("c");
    expect(chat.kept()).toEqual(["c"]);
  });
});

test("the files of one album do not evict one another", async () => {
  const chat = await start({ config: roomFor("received", 1, 9) });
  const receipts = [];
  const release = latch();
  chat.model.script.push({ text: "Done.", after: release });
  await chat.send("wait");
  await chat.untilModelIsAsked();
  for (const name of ["a", "b"]) receipts.push(await chat.send(undefined, { ...chat.text(name), media_group_id: "1" }));
  release.open();
  await Promise.all(receipts.map((receipt) => receipt.settled()));
  expect(chat.kept()).toEqual(["a"]);
  expect(chat.shown(OWNER)).toContain(en.attachment.no_room("b.txt"));
});

test("what Natter did not put there is never evicted: neither another file in inbox/, nor one that was changed", async () => {
  const chat = await start({ config: roomFor("received", 1, 1), files: { "inbox/mine.txt": "mine" } });
  await chat.sendText("a");
  writeFileSync(join(chat.workspace, savedPath(chat)), "A");
  for (const name of ["b", "c"]) await chat.sendText(name);
  expect(chat.kept()).toEqual(["a", "c", "mine"]);
});

test("stored images have a quota of their own, and the conversation goes on without the oldest", async () => {
  const chat = await start({ config: merge(SEEING, roomFor("images", 1, 9)) });
  for (const image of [photo(), photo().negate()]) {
    const document = documentOf(chat, "a.jpg", "image/jpeg", await image.toBuffer());
    expect(await chat.say(undefined, { document })).toEqual(["Answered."]);
  }
  expect(filesIn(join(chat.stateDir, "attachments")).filter((path) => path.endsWith(".jpeg"))).toHaveLength(1);
  expect(JSON.stringify(chat.lastRequest().body).match(/data:image/g)).toHaveLength(1);
  expect(chat.kept()).toEqual(["a", "a"]);
});

test("rivals for the last room never pass the total", async () => {
  const chat = await start({ backend: "redis" });
  const stores = [await storeOf(chat), await storeOf(chat)];
  const terms = { quota: { perSenderBytes: 9 * ONE, totalBytes: 3 * ONE }, turnStartedAtMs: 0 };
  const kept = await Promise.all(
    Array.from({ length: 8 }, (_, i) => {
      const file = { pool: "images", path: `${i}`, sizeBytes: 1, person: `a:${i}`, session: "one" };
      return keepFile({ store: stores[i % 2], stateDir: scratchFolder() }, file, terms, async () => {});
    }),
  );
  expect(kept.filter(Boolean)).toHaveLength(3);
});

test("an unsent copy is not evicted from the outbox's quota, a refused one only for a full total, and a sent one gives its room back", async () => {
  const run = (_, { attach }) => attach({ name: "a.txt", bytes: Buffer.from("a") }).then(() => "Attached.");
  const tools = [defineTool({ name: "report", description: "Reports.", input: z.object({}), run })];
  const sent = [];
  let [context, failure] = [];
  const channel = defineChannel({
    id: "desk",
    settings: { allowFrom: ["ann", "bo"], pacing: false },
    format: { maxLength: 4000, render: renderPlainText },
    files: { maxBytes: 100 },
    start: (given) => void (context = given),
    async send({ conversation, files }) {
      if (files && conversation.id === "ann") throw failure;
      return { messageId: String(sent.push(files?.[0].name)) };
    },
  });
  const chat = await start({ config: roomFor("outgoing", 1, 1), tools, channels: [channel] });
  const store = await storeOf(chat);
  const owners = async () => (await listFiles(store, "outgoing")).map(({ person }) => person);
  const ask = async (id) => {
    const asked = chat.model.requests.length;
    chat.model.script.push({ calls: [{ name: "report", input: {} }] });
    const conversation = { id, kind: "direct" };
    const receipt = await context.receive({
      id: `${asked}`,
      conversation,
      sender: { id },
      text: "go",
      addressed: true,
    });
    await chat.untilModelIsAsked(asked + 2);
    return receipt;
  };

  failure = new Error("The platform is down.");
  const waiting = await ask("ann");
  await (await ask("bo")).settled();
  expect(JSON.stringify(chat.lastRequest().body)).toContain("has no room for a.txt");
  expect(await owners()).toEqual(["desk:ann"]);

  failure = new NatterError("Blocked.", { code: "blocked" });
  await waiting.settled();
  await ask("bo");
  await expect.poll(owners).toEqual([]);
  expect(sent).toContain("a.txt");
});
