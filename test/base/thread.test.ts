import { expect, onTestFinished, test } from "vitest";
import { readInThread } from "../../src/base/thread.js";

const read = (html, signal = new AbortController().signal) =>
  readInThread("#html-worker", { html, url: "https://example.com/" }, signal);

test("a crowd's pages are all read, four at a time, and one that is given up on leaves the queue", async () => {
  const counts = [0];
  const count = (step) => counts.push(counts.at(-1) + step);
  const onThread = (thread) => count(1) && thread.once("exit", () => count(-1));
  process.on("worker", onThread);
  onTestFinished(() => void process.off("worker", onThread));

  const words = ["a", "b", "c", "d", "e", "f"];
  const texts = Promise.all(words.map((word) => read(`<p>${word}</p>`)));
  await expect(read("<p>late</p>", AbortSignal.abort(new Error("gave up")))).rejects.toThrow("gave up");

  expect(await texts).toEqual(words);
  expect(Math.max(...counts)).toBe(4);
  expect(counts).toHaveLength(1 + 2 * words.length);
});
