import { expect, onTestFinished, test } from "vitest";
import { changesToErase } from "../../src/state/catalog.js";
import { trimChatLog } from "../../src/state/outbox/chat-log.js";
import { loadSession } from "../../src/state/sessions/session.js";
import { trimTranscript } from "../../src/state/sessions/transcript.js";
import { openBackend } from "../../src/storage/open.js";
import { BACKENDS } from "../support/world.js";
import { startGateway } from "./support.js";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const SESSION = "main:web:default:direct:owner:main";

test.each(BACKENDS)("a conversation whose start was trimmed goes on with the same numbers, on %s", async (backend) => {
  const bot = await startGateway({ backend });
  const client = await bot.join();
  for (const text of ["one", "two", "/new", "three"]) await client.say(text);
  const history = (params) => client.call("chat.history", params);
  const transcript = (params) => client.call("sessions.transcript", { key: SESSION, ...params });
  const [{ messages }, { entries }] = [await history({}), await transcript({})];

  const queue = { redisUrl: bot.redis?.url, prefix: "natter" };
  const { store, contents, close } = await openBackend({ stateDir: bot.stateDir, config: { queue } }, { log });
  onTestFinished(close);
  const { historyStart } = (await loadSession(store, SESSION)).progress;
  expect(historyStart).toBeGreaterThanOrEqual(4);
  await store.commit({ changes: [trimChatLog("owner:main", 4), trimTranscript(SESSION, historyStart)] });

  expect(await history({})).toMatchObject({ messages: messages.slice(4), hasMore: false });
  expect(await history({ limit: 2 })).toMatchObject({ messages: messages.slice(-2), hasMore: true });
  expect(await history({ before: 7, limit: 4 })).toMatchObject({ messages: messages.slice(4, 6), hasMore: false });
  expect(await history({ before: 3 })).toMatchObject({ messages: [], hasMore: false });
  expect(await transcript({})).toEqual({ entries: entries.filter(({ position }) => position >= historyStart) });
  expect((await client.call("chat.list", {})).chats).toEqual([{ chat: "main", title: "three" }]);

  // With no message left, a client that starts to follow has nothing to tell it which number comes next.
  await store.commit({ changes: [trimChatLog("owner:main", messages.length)] });
  await client.follow("main");
  await client.say("four");
  expect(client.messages).toMatchObject([
    { seq: messages.length + 1, text: "four" },
    { seq: messages.length + 2, markdown: "echo: four" },
  ]);
  const [, ...shown] = bot.lastRequest().body.messages;
  expect(shown.map(({ content }) => content.split("\n").at(-1))).toEqual(["three", "echo: three", "four"]);

  const erasures = [];
  for await (const item of contents.read()) erasures.push(...changesToErase({ person: "web:owner" }, item));
  await store.commit({ changes: erasures });
  expect(await history({})).toMatchObject({ messages: [], hasMore: false });
  for await (const { key } of contents.read()) expect(key).not.toMatch(/^log-start:/);
});
