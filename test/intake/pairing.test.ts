import { describe, expect, onTestFinished, test, vi } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { HOUR_MS } from "../../src/base/time.js";
import { denyPairing, listRequests, MAX_PENDING, requestPairing } from "../../src/state/pairing/pairing.js";
import { startBot } from "../support/bot.js";
import { BACKENDS } from "../support/world.js";
import { storeOf } from "../usage/support.js";

/** A bot at which more strangers than it has room for have asked in the same instant. */
async function crowded(backend) {
  let context;
  const channel = {
    id: "desk",
    format: { maxLength: 1000, render: ({ text }) => text },
    start(given) {
      context = given;
    },
    send() {},
  };
  const bot = await startBot({ backend, channels: [channel] });
  const ask = (id) => context.receive({ id, conversation: { id, kind: "direct" }, sender: { id }, text: "Hello" });
  await Promise.all(Array.from({ length: MAX_PENDING + 50 }, (_, i) => ask(`stranger-${i}`)));
  return { bot, ask, store: await storeOf(bot) };
}

describe.each(BACKENDS)("on %s", (backend) => {
  test("a crowd gets no more codes than the limit, and one warning, and a closed request makes room", async () => {
    const { bot, ask, store } = await crowded(backend);
    const open = await listRequests(store);
    expect(open).toHaveLength(MAX_PENDING);

    await denyPairing(store, open[5].code);
    for (const id of ["next", "too-late"]) await ask(id);
    const people = (await listRequests(store)).map(({ person }) => person);
    expect(people).toHaveLength(MAX_PENDING);
    expect(people).toContain("desk:next");
    expect(bot.logs.filter(({ msg }) => msg.includes("too many pairing"))).toMatchObject([{ level: "warn" }]);
  });
});

test("the last place goes to a stranger who was overtaken while the open requests were being counted", async () => {
  const { ask, store } = await crowded("embedded");
  for (const { code } of (await listRequests(store)).slice(0, 2)) await denyPairing(store, code);

  const members = store.members.bind(store);
  vi.spyOn(store, "members").mockImplementationOnce((index) => ask("quick").then(() => members(index)));
  const replyTo = { account: "desk:default", conversation: { id: "slow", kind: "direct" } };
  const slow = { person: "desk:slow", replyTo, locale: "en" };
  expect(await requestPairing(store, { texts: () => en }, slow)).toBe("sent");
  expect(await listRequests(store)).toHaveLength(MAX_PENDING);
});

test("requests that have run out make room", async () => {
  const { ask, store } = await crowded("embedded");
  vi.setSystemTime(Date.now() + HOUR_MS + 1000);
  onTestFinished(() => vi.useRealTimers());

  await ask("next");
  expect(await listRequests(store)).toMatchObject([{ person: "desk:next" }]);
});
