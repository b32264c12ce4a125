import { expect, onTestFinished, test } from "vitest";
import { countCancellation, loadSession, saveProgress } from "../../src/state/sessions/session.js";
import { readTranscript } from "../../src/state/sessions/transcript.js";
import { openBackend } from "../../src/storage/open.js";
import { startBot } from "../support/bot.js";
import { latch } from "../support/scratch.js";

const SESSION = "main:telegram:default:direct:1";

/** A bot in mid-turn, and its store as another process sees it. */
async function midTurn() {
  const chat = await startBot();
  const release = latch();
  chat.model.script.push({ after: release, text: "Too late." });
  const { settled } = await chat.send("one");
  await chat.untilModelIsAsked();

  const other = await openBackend({ stateDir: chat.stateDir, config: { queue: {} } }, { exclusive: false });
  onTestFinished(other.close);
  return { chat, release, settled, store: other.store };
}

test("a worker that has lost its fence stores and sends nothing", async () => {
  const { chat, release, store } = await midTurn();
  const { progress } = await loadSession(store, SESSION);
  await store.commit({ changes: [saveProgress(SESSION, "another worker's", progress)] });
  release.open();

  await chat.say("two");
  expect(chat.shown()).toEqual(["echo: one", "echo: two"]);
  expect(JSON.stringify(await readTranscript(store, SESSION, 0))).not.toContain("Too late.");
});

test("a stop holds even if its broadcast is missed, and the call is still charged", async () => {
  const { chat, release, settled, store } = await midTurn();
  await store.commit({ changes: [countCancellation(SESSION, "stops")] });
  release.open();
  await settled();

  expect(chat.shown()).toEqual([expect.stringMatching(/^Too late\.\s+⏹ Stopped here$/)]);
  expect(await readTranscript(store, SESSION, 0)).toMatchObject([
    { type: "user", text: "one" },
    { type: "call", usage: { total: 1540, cost: { nanoUsd: 8_700_000 } } },
    { type: "stopped" },
  ]);
});
