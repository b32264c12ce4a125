import { expect, test } from "vitest";
import { createState } from "../../channels/chat-sdk/state.js";
import { startBot } from "./support.js";

async function stateInStore() {
  const contexts = [];
  await startBot("whatsapp", { change: (context) => contexts.push(context) && {} });
  return createState(
    () => contexts[0].storage("bot"),
    () => undefined,
  );
}

test("an adapter reads what it last wrote, and cannot change that in place", async () => {
  const state = await stateInStore();
  expect(await state.get("key")).toBeNull();
  await state.set("key", [1]);
  (await state.get("key")).push(2);
  expect(await state.get("key")).toEqual([1]);
  await state.delete("key");
  expect(await state.get("key")).toBeNull();
});

test("appends that overlap all arrive, up to the list's length", async () => {
  const state = await stateInStore();
  await Promise.all([1, 2, 3, 4].map((item) => state.appendToList("list", item, { maxLength: 3 })));
  expect(await state.getList("list")).toEqual([2, 3, 4]);
});

test("a lock has one holder, and only that one releases it", async () => {
  const state = await stateInStore();
  const lock = await state.acquireLock("thread", 60_000);
  await state.releaseLock({ ...lock, token: "another" });
  expect(await state.acquireLock("thread", 60_000)).toBeNull();
  await state.releaseLock(lock);
  expect(await state.acquireLock("thread", 60_000)).not.toBeNull();
});
