import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { editsOf } from "../../src/app/reload/watch.js";
import { stampOfFiles } from "../../src/core/config/stamp.js";
import { scratchFolder } from "../support/scratch.js";

vi.mock("node:timers/promises", () => ({
  setTimeout: (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs)),
}));

test("a file that is written in pieces counts as one edit, once it has stood still for a second", async () => {
  vi.useFakeTimers();
  const stopping = new AbortController();
  onTestFinished(() => {
    stopping.abort();
    vi.useRealTimers();
  });
  const file = join(scratchFolder({ "natter.yaml": "" }), "natter.yaml");
  const edits = [];
  void (async () => {
    for await (const edit of editsOf([file], stampOfFiles([file]), stopping.signal)) edits.push(edit);
  })();

  for (let piece = 0; piece < 5; piece += 1) {
    appendFileSync(file, "# more\n");
    await vi.advanceTimersByTimeAsync(990);
  }
  expect(edits).toHaveLength(0);
  await vi.advanceTimersByTimeAsync(1000);
  expect(edits).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(edits.map(({ isOutdated }) => isOutdated())).toEqual([false]);

  appendFileSync(file, "# more\n");
  expect(edits[0].isOutdated()).toBe(true);
});
