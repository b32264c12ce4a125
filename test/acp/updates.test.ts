import { expect, test } from "vitest";
import { Updates } from "../../src/cli/acp/updates.js";

test.each([
  ["every step was seen", ["Looking.", "It is"], "Looking.\n\nIt is so.", ""],
  ["only the first was seen", ["Look"], "Looking.\n\nIt is so.", ""],
  ["the first was too quick to be seen", ["It", "It is"], "It is so.", "\n\nLooking."],
  ["an attempt was given up", ["Wrong"], "Wrong\n\nLooking.\n\nIt is so.", ""],
])("an answer of two steps loses and repeats nothing if %s", (_, previews, said, thought) => {
  const updates = new Updates();
  const all = [
    ...previews.flatMap((markdown) => updates.ofPreview({ kind: "answer", markdown })),
    ...updates.ofMessage({ kind: "answer", markdown: "Looking.\n\nIt is so." }),
  ];
  const joined = (kind) =>
    all.map(({ sessionUpdate, content }) => (sessionUpdate === kind ? content.text : "")).join("");
  expect([joined("agent_message_chunk"), joined("agent_thought_chunk")]).toEqual([said, thought]);
});
