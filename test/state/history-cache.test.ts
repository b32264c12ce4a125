import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { leaveUnread, readHistory } from "../../src/state/sessions/history.js";
import { HistoryCache } from "../../src/state/sessions/history-cache.js";
import { transcriptKey } from "../../src/state/sessions/keys.js";
import { loadSession, saveProgress } from "../../src/state/sessions/session.js";
import { appendToTranscript, transcriptLength } from "../../src/state/sessions/transcript.js";
import { openBackend } from "../../src/storage/open.js";
import { scratchFolder } from "../support/scratch.js";

async function openStore() {
  const { store, close } = await openBackend({ stateDir: scratchFolder(), config: { queue: {} } }, { exclusive: true });
  onTestFinished(close);
  return store;
}

let serial = 0;

/** Changes a session as a turn of this process, another worker or an erasure would. */
async function act(store, cache, key, action) {
  const { fence, progress } = await loadSession(store, key);
  const end = await transcriptLength(store, key);
  const next = `fence ${++serial}`;
  const changes = [appendToTranscript(key, [{ type: "user", text: next }], 0)];
  if (action === "compact") progress.historyStart = end;
  if (action === "hide") progress.unread = leaveUnread(progress, [end, end + 1]);
  if (action === "erase") {
    const value = JSON.stringify({ type: "withdrawn", count: 0 });
    changes.push({ op: "overwrite", log: transcriptKey({ session: key }), position: progress.historyStart, value });
  }
  await store.commit({ changes: [...changes, saveProgress(key, next, progress)] });
  if (action !== "erase" && action !== "elsewhere") cache.noteAppend(key, { from: fence, to: next });
}

test("a cached history is the stored one, whoever has changed the session", async () => {
  const store = await openStore();
  const actions = fc.constantFrom("append", "compact", "hide", "erase", "elsewhere");
  const property = fc.asyncProperty(fc.array(fc.tuple(actions, fc.boolean()), { maxLength: 12 }), async (steps) => {
    const [cache, key] = [new HistoryCache(), `session ${++serial}`];
    for (const [action, isRead] of steps) {
      await act(store, cache, key, action);
      const session = await loadSession(store, key);
      if (isRead) expect(await cache.read(store, session)).toEqual(await readHistory(store, key, session.progress));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a session's next turn reads only what has been added", async () => {
  const [store, cache] = [await openStore(), new HistoryCache()];
  for (let turn = 0; turn < 3; turn += 1) {
    await act(store, cache, "chat", "append");
    const range = vi.spyOn(store, "range");
    expect(await cache.read(store, await loadSession(store, "chat"))).toHaveLength(turn + 1);
    expect(await range.mock.results.at(-1).value).toHaveLength(1);
  }
});
