import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { BOT, BOT_ROLE_ID, SERVER_ID } from "../../src/testing/discord-chats.js";
import { FLAGS } from "../../src/testing/discord-rules.js";
import { connectAdapter, setUpAdapter } from "./discord-support.js";

const { signal } = new AbortController();
const note = { name: "a.txt", mediaType: "text/plain; charset=utf-8", bytes: Buffer.from("milk") };

test("tells direct chats, channels, threads and forum posts apart, and answers in the thread", async () => {
  const { fake, ids, chats, heard, send } = await connectAdapter();
  const placeOf = async (chatId) => (await heard(fake.say(ids.owner, chatId, "hi"))).conversation;
  const thread = fake.open("thread", { parent_id: chats.group });
  const inThread = { id: chats.group, kind: "thread", threadId: thread, parentId: SERVER_ID };

  expect(await placeOf(chats.owner)).toEqual({ id: chats.owner, kind: "direct" });
  expect(await placeOf(chats.group)).toEqual({ id: chats.group, kind: "group", parentId: SERVER_ID });
  expect(await placeOf(thread)).toEqual(inThread);
  expect(fake.http.calls.filter(({ route }) => route.includes("/channels"))).toEqual([]);

  const forum = fake.open("forum");
  const post = fake.open("thread", { parent_id: forum, name: "Why is it slow?" });
  expect(await heard(fake.say(ids.owner, post, "See title.", { id: post }))).toMatchObject({
    conversation: { id: forum, kind: "thread", threadId: post },
    chat: { name: "forum", threadName: "Why is it slow?" },
  });

  const unannounced = fake.chats.newId();
  fake.chats.byId.set(unannounced, { ...fake.chats.get(thread), id: unannounced });
  expect(await placeOf(unannounced)).toEqual({ ...inThread, threadId: unannounced });

  await send({ conversation: inThread });
  expect([fake.shown(thread).length, fake.shown(chats.group).length]).toEqual([1, 0]);
});

test("is addressed by a mention of itself or of its own role, and by nothing else", async () => {
  const { fake, ids, chats, heard } = await connectAdapter();
  for (const [written, text, addressed] of [
    [`<@${BOT.id}> hi`, "@Test_Bot hi", true],
    [`<@!${BOT.id}>/think high`, "@Test_Bot /think high", true],
    [`<@&${BOT_ROLE_ID}> hi`, "@Test_Bot hi", true],
    [`<@&${SERVER_ID}> @everyone`, `<@&${SERVER_ID}> @everyone`, false],
    [`ask <@${ids.member}> <:wave:123>`, "ask @user2 :wave:", false],
  ]) {
    expect(await heard(fake.say(ids.owner, chats.group, written))).toMatchObject({
      text,
      addressed,
      botName: "Test_Bot",
    });
  }
});

test("passes on quotes and forwards with their files, and nothing from bots or from Discord itself", async () => {
  const { fake, ids, chats, heard, seen } = await connectAdapter();
  const say = (content, fields) => fake.say(ids.owner, chats.group, content, fields);
  fake.say(BOT.id, chats.group, "mine");
  say("", { type: 6 });

  const original = fake.say(ids.member, chats.group, "look", { attachments: [fake.upload(note)] });
  expect(await heard(say("what is it?", { type: 19, referenced_message: original }))).toMatchObject({
    addressed: false,
    forwarded: false,
    quote: {
      text: "look",
      senderName: "User2",
      attachments: [{ name: "a.txt", mediaType: "text/plain", sizeBytes: 4 }],
    },
    attachments: [],
  });
  const message = { content: "/think high", attachments: [fake.upload(note)] };
  expect(await heard(say("", { message_snapshots: [{ message }] }))).toMatchObject({
    text: "/think high",
    forwarded: true,
    attachments: [{ name: "a.txt" }],
  });
  expect(seen.received).toHaveLength(3);
});

test("downloads without a start or the token, renews an expired link, and goes to no other host", async () => {
  const { fake, ids, chats, heard, settings } = await connectAdapter();
  const [file] = (await heard(fake.say(ids.owner, chats.owner, "", { attachments: [fake.upload(note)] }))).attachments;
  const worker = discord(settings);

  expect(await (await worker.download(file, signal)).text()).toBe("milk");
  fake.expireLinks();
  expect(await (await worker.download(file, signal)).text()).toBe("milk");
  expect(fake.downloads.map(({ authorization }) => authorization)).toEqual([undefined, undefined, undefined]);

  const other = await setUpAdapter();
  const elsewhere = { ref: file.ref.replace(/http\S+/, other.fake.upload(note).url) };
  await expect(worker.download(elsewhere, signal)).rejects.toMatchObject({ code: "not_fetched", retryable: false });
  expect(other.fake.downloads).toEqual([]);
});

test("fetches every page of what was missed, through a rate limit, and nothing too old", async () => {
  const { fake, ids, chats, channel } = await connectAdapter();
  const at = (agoMs) => ({ id: fake.chats.newId(Date.now() - agoMs) });
  const last = fake.say(ids.owner, chats.owner, "answered", at(90_000));
  fake.say(ids.owner, chats.owner, "too old", at(80_000));
  const texts = Array.from({ length: 250 }, (_, i) => `missed ${i}`);
  for (const text of texts) fake.say(ids.owner, chats.owner, text);
  fake.say(BOT.id, chats.owner, "mine");

  const route = "GET /channels/:id/messages";
  const pages = () => fake.http.calls.filter((call) => call.route === route).length;
  fake.http.beforeCall = () => pages() === 2 && fake.http.failures.push({ route, status: 429, retryAfter: 0.05 });
  const query = {
    conversation: { id: chats.owner, kind: "direct" },
    afterId: last.id,
    sinceMs: Date.now() - 60_000,
    signal,
  };
  expect((await channel.fetchMissed(query)).map(({ text }) => text)).toEqual(texts);
  expect(pages()).toBe(4);

  fake.chats.byId.delete(chats.owner);
  expect(await channel.fetchMissed(query)).toEqual([]);
});

test("a send whose answer was lost is not retried by the SDK, and shows once when the outbox retries it", async () => {
  const { fake, chats, send } = await setUpAdapter();
  fake.http.failures.push({ status: "lost" });
  await expect(send()).rejects.toMatchObject({ code: "unreachable", retryable: true });
  expect(fake.http.calls).toHaveLength(1);

  expect(await send()).toEqual({ messageId: fake.shown(chats.owner)[0].id });
  await send({ id: "one.1" });
  expect(fake.shown(chats.owner)).toHaveLength(2);
});

test.each([
  [
    { status: 429, retryAfter: 2 },
    { code: "rate_limited", retryable: true, retryAfterMs: 2050 },
  ],
  [{ status: 500 }, { code: "unavailable", retryable: true }],
  [{ status: 429 }, { code: "unavailable", retryable: true, retryAfterMs: undefined }],
  [
    { status: 403, code: 40333 },
    { code: "unavailable", retryable: true },
  ],
  [
    { status: 400, code: 40004 },
    { code: "unavailable", retryable: true },
  ],
  [{ status: 401 }, { code: "bad_token", retryable: true }],
  [
    { status: 403, code: 50013 },
    { retryable: false, message: expect.stringContaining("Send Messages") },
  ],
])("%j reaches the outbox at once, and the next send works", async (failure, error) => {
  const { fake, send } = await setUpAdapter();
  fake.http.failures.push(failure);
  await expect(send()).rejects.toMatchObject(error);
  await expect(send()).resolves.toBeDefined();
});

test("neither a send nor an edit pings, or unfurls unless asked to", async () => {
  for (const [linkPreview, flags] of [
    [undefined, FLAGS.suppressEmbeds],
    [true, 0],
  ]) {
    const { fake, chats, channel, send } = await setUpAdapter({ linkPreview });
    const { signal } = new AbortController();
    const shown = [];
    fake.chats.onShown = ({ pings, body }, how) => shown.push([how, pings, body.flags]);

    const message = { text: "@everyone <@1>", conversation: { id: chats.group, kind: "group" }, signal };
    const { messageId } = await send(message);
    await channel.drafts.edit(messageId, message);
    expect(shown).toEqual([
      ["sent", false, flags],
      ["edited", false, flags],
    ]);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  }
});

test("a reply that cannot be one goes as a message, and buttons that cannot be carried are left out", async () => {
  const { fake, ids, chats, send } = await setUpAdapter();
  const { id } = fake.say(ids.owner, chats.owner, "hi");
  await send({ id: "a", replyToId: id });
  await send({ id: "b", replyToId: "made up" });
  fake.http.failures.push({ status: 403, code: 160002 });
  await send({ id: "c", replyToId: id });
  expect(fake.shown(chats.owner).map(({ body }) => body.message_reference?.message_id)).toEqual([
    id,
    undefined,
    undefined,
  ]);

  const buttons = Array.from({ length: 23 }, (_, i) => ({ label: `b${i}`, command: `/b ${i}` }));
  await send({ buttons: [...buttons, { label: "long", command: "x".repeat(101) }] });
  expect(fake.shown(chats.owner).at(-1).buttons).toHaveLength(23);
});

test("reaches someone who has never written by their user id, as a heartbeat does", async () => {
  const { send, fake, ids } = await setUpAdapter();
  await send({ conversation: { id: ids.owner, kind: "direct" } });
  expect(fake.shown(fake.directChatWith(ids.owner)).map(({ text }) => text)).toEqual(["Hello."]);
});

test("a locked thread refuses a reply for good, and the error says what the bot would need", async () => {
  const { send, fake, chats } = await setUpAdapter();
  const threadId = fake.open("thread", { parent_id: chats.group, thread_metadata: { locked: true } });
  await expect(send({ conversation: { id: chats.group, kind: "thread", threadId } })).rejects.toMatchObject({
    retryable: false,
    message: expect.stringContaining("Manage Threads"),
  });
});
