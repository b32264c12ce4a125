import { importPeer } from "natter/chat-sdk";
import { expect, test } from "vitest";
import { explain } from "../../channels/chat-sdk/errors.js";
import { PLATFORMS, startFake } from "./support.js";

const WHERE = {
  teams: { id: "29:person-1", kind: "direct" },
  googlechat: { id: "spaces/team", kind: "group" },
  github: { id: "acme/widgets", kind: "group", threadId: "1" },
  telegram: { id: "-100", kind: "group" },
};

const RETRIED = { retryable: true, retryAfterMs: undefined };
const REFUSED = { retryable: false };
const waiting = (retryAfterMs) => ({ retryable: true, retryAfterMs });

test.each([
  ["teams", [429, {}], RETRIED],
  ["teams", [412, {}], RETRIED],
  ["teams", [403, { error: { code: "ConversationBlockedByUser" } }], REFUSED],
  ["teams", [404, {}], REFUSED],
  ["teams", [413, {}], REFUSED],
  ["googlechat", [429, { error: { code: 429 } }], RETRIED],
  ["googlechat", [503, { error: { code: 503 } }], RETRIED],
  ["googlechat", [403, { error: { code: 403 } }], REFUSED],
  ["github", [403, { message: "Slow down" }, { "retry-after": "7" }], waiting(7000)],
  ["github", [403, { message: "You have exceeded a secondary rate limit" }], waiting(60_000)],
  [
    "github",
    [403, { message: "Issue is locked" }, { "x-ratelimit-remaining": "9", "x-ratelimit-reset": "1" }],
    REFUSED,
  ],
  ["telegram", [429, { ok: false, error_code: 429, parameters: { retry_after: 3 } }], waiting(3000)],
])("on %s, the answer %j means %j", async (id, answer, meaning) => {
  const fake = await startFake(id);
  const channel = PLATFORMS[id].create({ ...fake.settings, ...(id === "teams" && { apiUrl: fake.url }) });
  fake.failures.push(answer);
  await expect(channel.send({ id: "1", conversation: WHERE[id], kind: "answer", text: "Hi." })).rejects.toMatchObject(
    meaning,
  );
});

test("a network fault is retried, and a fault in the adapter is not", () => {
  expect(explain("X", new TypeError("fetch failed", { cause: new Error("ECONNRESET") }))).toMatchObject(RETRIED);
  expect(explain("X", new TypeError("Cannot read properties of undefined"))).toMatchObject(REFUSED);
});

test("a missing package is named with the command that installs it", async () => {
  const name = "@chat-adapter/none";
  await expect(importPeer(name, () => import(name))).rejects.toMatchObject({
    message: expect.stringContaining("`npm install @chat-adapter/none`"),
    retryable: false,
  });
});
