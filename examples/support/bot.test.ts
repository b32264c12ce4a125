import { assertCacheable, scriptedModel, testBot } from "natter/testing";
import { expect, test } from "vitest";
import { supportBot } from "./bot.ts";

const support = supportBot({
  findOrder: async (customer, orderId) =>
    customer === "test:ann" && orderId === "A7" ? { ships: "today" } : undefined,
});

test.each([
  ["ann", '{"ships":"today"}'],
  ["bob", "This customer has no such order."],
])("when %s asks about Ann's order, the model learns: %s", async (from, learned) => {
  const model = scriptedModel([{ call: "order_status", input: { orderId: "A7" } }, { text: "I looked." }]);
  await using chat = await testBot({ ...support, model });

  expect(await chat.say("Where is A7?", { from })).toEqual(["I looked."]);
  expect(model.requests[1]?.messages.at(-1)?.text).toBe(learned);
  assertCacheable(model.requests);
});

test("a customer who has spent their budget waits until tomorrow, and others do not", async () => {
  const model = scriptedModel([{ text: "At length.", usage: { output: 17_000 } }, { text: "Hello." }, { text: "Hi." }]);
  await using chat = await testBot({ ...support, model, now: "2030-03-04T09:00Z" });
  await chat.say("Tell me everything.", { from: "ann" });

  expect(await chat.say("More?", { from: "ann" })).toEqual([expect.stringContaining("budget")]);
  expect(await chat.say("Hello?", { from: "bob" })).toEqual(["Hello."]);
  await chat.advance("1d");
  expect(await chat.say("And now?", { from: "ann" })).toEqual(["Hi."]);
});
