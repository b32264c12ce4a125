import { expect, onTestFinished, test, vi } from "vitest";
import { setUpAdapter } from "./discord-support.js";

async function setUp() {
  const platform = await setUpAdapter();
  const { apiRoot, token } = platform.settings;
  const call = (path, body, method = "POST") =>
    fetch(`${apiRoot}/v10${path}`, { method, body: JSON.stringify(body), headers: { authorization: `Bot ${token}` } });
  return { ...platform, call, post: (body) => call(`/channels/${platform.chats.owner}/messages`, body) };
}

const row = (length) => ({
  type: 1,
  components: Array.from({ length }, (_, i) => ({ type: 2, style: 2, label: "a", custom_id: String(i) })),
});

test("the fake refuses what is over Discord's limits", async () => {
  const { post, call } = await setUp();
  const statusOf = async (fields) => (await post({ content: "a", ...fields })).status;
  expect(await statusOf({ content: "a".repeat(2000), nonce: "n".repeat(25), components: [row(5)] })).toBe(200);

  const faults = [
    { content: "a".repeat(2001) },
    { content: " " },
    { nonce: "n".repeat(26) },
    { components: [row(6)] },
    { components: [row(1), row(1)] },
  ];
  for (const fields of faults) expect(await statusOf(fields)).toBe(400);
  const commands = [{ name: "Think", description: "a" }];
  expect((await call("/applications/900000000000000002/commands", commands, "PUT")).status).toBe(400);
});

test("the fake pings by default, limits rates, and holds an interaction to its deadline", async () => {
  const { fake, ids, chats, post, call, limitRates } = await setUp();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  limitRates();

  const statuses = [];
  for (let i = 0; i < 6; i += 1) statuses.push((await post({ content: "@here", components: [row(1)] })).status);
  expect(statuses).toEqual([200, 200, 200, 200, 200, 429]);
  const [message] = fake.shown(chats.owner);
  expect(message.pings).toBe(true);

  const { id, token } = fake.press(ids.owner, message, "a");
  vi.advanceTimersByTime(3001);
  expect(await (await call(`/interactions/${id}/${token}/callback`, { type: 6 })).json()).toMatchObject({
    code: 10062,
  });
});
