// A guest sends each input that could stall the process, while another person keeps asking. Their wait must stay flat.
import { mkdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spaceName } from "../../dist/src/state/files/paths.js";
import { check, MB, median, round, wallMs } from "./measure.mjs";
import { startModel } from "./model.mjs";
import { makeHome, startServer } from "./natter.mjs";
import { PLATFORMS } from "./platforms.mjs";
import { Screens } from "./screens.mjs";

const BYSTANDER = 2;
const FIRST_GUEST = 100;
const BETWEEN_ASKS_MS = 20;
const QUIET_MS = 2000;
/** How much longer than in quiet the bystander may wait. */
const MAX_EXTRA_MS = { median: 100, longest: 500 };

const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const deepNote = (depth) => `memory/${"a/".repeat(depth)}n.md`;
const search = (query) => ({ name: "memory_search", input: { query } });
const nearMiss = `${"a".repeat(20_000)}b${"a".repeat(20_000)}`;

/** `files` are in the guest's space already. The model makes the `call` and repeats its result, or gives the `answer`. */
const ATTACKS = {
  "Writes a note 1,000 folders deep": {
    call: { name: "write", input: { path: deepNote(1000), content: "word" } },
    shows: /too deep/,
  },
  "Searches a tree that is 1,900 deep": {
    files: { [deepNote(1900)]: "word", "memory/top.md": "word" },
    call: search("word"),
    shows: /top\.md/,
  },
  "Searches 2,000 folders": {
    files: Object.fromEntries(many(2000, (i) => [`memory/${i}/n.md`, "word"])),
    call: search("word"),
    shows: /n\.md/,
  },
  "Searches 50,000 words that 48 prefixes all match": {
    files: { "memory/a.md": many(50_000, (i) => "z".repeat(30) + i).join(" ") },
    call: search(many(48, (i) => "z".repeat(4 + i)).join(" ")),
    shows: /a\.md/,
  },
  "Edits 5 MB of near misses": {
    files: { a: "a".repeat(5 * MB) },
    call: { name: "edit", input: { path: "a", oldText: nearMiss, newText: "" } },
    shows: /not in the file/,
  },
  "Sends a file of 19 MB of line ends": {
    upload: { name: "a.txt", mediaType: "text/plain", bytes: Buffer.alloc(19 * MB, "\r") },
    shows: /a\.txt/,
  },
  "Schedules 100,000 characters of cron text": {
    call: { name: "schedule", input: { action: "add", prompt: "Go.", cron: `${"0-59,".repeat(20_000)}1 * * * *` } },
    shows: /over 1000 characters/,
  },
  "Asks for a table of 8 million cells": {
    answer: `${"|a".repeat(2000)}|\n${"|-".repeat(2000)}|\n${"b\n".repeat(4000)}`,
    shows: /\|a/,
  },
  "Asks for a list item of 40,000 lines": { answer: `- a\n${"b\n".repeat(40_000)}`, shows: /• a/ },
  "Asks for 25,000 code spans": { answer: "`a` ".repeat(25_000), shows: /a/ },
};

export async function runHostileGuest() {
  let attack;
  const model = await startModel(({ said, body }) => {
    const last = body.messages.at(-1);
    if (last.role === "tool") return { text: last.content.slice(0, 200) };
    if (!said.includes("attack")) return { text: "Hello." };
    return attack.call ? { calls: [attack.call] } : { text: attack.answer ?? "Read a.txt." };
  });
  const screens = new Screens();
  const { fake, say, idOf, settings } = await PLATFORMS.discord(screens.show);
  // An owner has no budget to run out of.
  const home = makeHome({ model, channels: { discord: settings }, owners: [`discord:${idOf(BYSTANDER)}`] });
  const server = await startServer(home);
  const ask = screens.asking(say);

  async function waitsDuring(work) {
    let isOver = false;
    const waits = [];
    const keepAsking = async () => {
      while (!isOver) {
        waits.push(await wallMs(() => ask(BYSTANDER, "Hello")));
        await sleep(BETWEEN_ASKS_MS);
      }
    };
    await Promise.all([keepAsking(), work().finally(() => (isOver = true))]);
    return { replies: waits.length, median: round(median(waits), 0), longest: round(Math.max(...waits), 0) };
  }

  // The first turns load and compile the code.
  await waitsDuring(() => sleep(QUIET_MS));
  const quiet = await waitsDuring(() => sleep(QUIET_MS));
  const rows = { "Does nothing": quiet };
  for (const [i, title] of Object.keys(ATTACKS).entries()) {
    attack = ATTACKS[title];
    const guest = FIRST_GUEST + i;
    const space = join(home.stateDir, "spaces", spaceName(`main:discord:default:direct:${idOf(guest)}`));
    for (const [path, text] of Object.entries(attack.files ?? {})) {
      mkdirSync(dirname(join(space, path)), { recursive: true });
      writeFileSync(join(space, path), text);
    }

    const fields = attack.upload && { attachments: [fake.upload(attack.upload)] };
    rows[title] = await waitsDuring(async () => {
      const shown = await ask(guest, "attack", undefined, fields);
      check(attack.shows.test(shown), `${title}: the guest was shown ${shown.slice(0, 200)}`);
    });
    for (const [figure, extraMs] of Object.entries(MAX_EXTRA_MS)) {
      check(rows[title][figure] < quiet[figure] + extraMs, `${title}: the ${figure} wait of another person grew`);
    }
  }

  console.log("Another person's wait for a reply, in milliseconds, while a guest:");
  console.table(rows);
  server.child.kill("SIGKILL");
  // The clean-up at exit is synchronous, and would run out of stack in the deep tree.
  await rm(join(home.stateDir, "spaces"), { recursive: true });
  await Promise.all([fake.close(), model.close()]);
}
