import { expect, test } from "vitest";
import { toMessages } from "../../src/agent/context/history.js";

const user = (text) => ({ type: "user", text, note: "[note]", person: "test:1" });
const answer = (text) => ({ type: "assistant", text, reasoning: "", toolCalls: [], model: "mock/smart" });

// The entries begin at position 100 of their transcript.
const hiding = (entries, ...positions) =>
  toMessages([...entries, { type: "hidden", at: 100 + entries.length, positions }], "mock").map(({ text }) =>
    text.replace(/^\[.*\]\n/gm, ""),
  );

test("a hidden message leaves a mark only where its answer would otherwise follow no question", () => {
  const entries = [user("a"), user("b"), answer("A"), user("c")];
  expect(hiding(entries, 100, 103)).toEqual(["b", "A"]);
  expect(hiding(entries, 100, 101)).toEqual(["(This message was deleted.)", "A", "c"]);
  expect(hiding(entries, 100, 101, 102)).toEqual(["c"]);
});

test("a position before the first entry hides nothing", () => {
  expect(hiding([user("a"), answer("A")], 97, 98, 99)).toEqual(["a", "A"]);
});
