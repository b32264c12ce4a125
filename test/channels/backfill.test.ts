import { createBot, NatterError, renderPlainText } from "natter";
import { expect, onTestFinished, test, vi } from "vitest";
import { SCOPES } from "../../channels/slack/scopes.js";
import { SqliteStore } from "../../src/storage/embedded/store.js";
import { latch } from "../support/scratch.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { startSlackBot } from "./slack-bot.js";
import { ids } from "./slack-platform.js";

/** A platform that keeps a history, which it gives out once `desk.ready` resolves. */
async function startDesk(backend) {
  const { config, stateDir, model } = await createWorld({ backend });
  const { channels: _, ...rest } = config;
  const history = [];
  let receive;
  let bot;

  const desk = {
    model,
    sent: [],
    logs: [],
    write(text, fields) {
      const conversation = { id: "team", kind: "group" };
      history.push({
        id: String(history.length),
        conversation,
        sender: { id: "ann" },
        addressed: true,
        text,
        ...fields,
      });
      return history.at(-1);
    },
    send: (text, fields) => receive(desk.write(text, fields)),
    say: async (text, fields) => (await desk.send(text, fields)).settled(),
    stop: () => bot.stop(),
    async start(team = {}, settings = {}) {
      const channel = {
        id: "desk",
        settings: { allowFrom: ["ann"], groups: { team }, pacing: false, ...settings },
        format: { maxLength: 4000, render: renderPlainText },
        start(context) {
          receive = context.receive;
          desk.catchUp = context.catchUp;
        },
        send: ({ text }) => void desk.sent.push(text),
        async fetchMissed({ conversation, afterId }) {
          await desk.ready;
          const missed = history.slice(Number(afterId) + 1).filter((said) => said.conversation.id === conversation.id);
          await desk.afterRead?.();
          return missed;
        },
      };
      bot = createBot({ config: rest, channels: [channel], stateDir, env: {}, logTo });
      await bot.start();
    },
  };
  const logTo = { write: (line) => desk.logs.push(JSON.parse(line).msg) };
  onTestFinished(desk.stop);
  await desk.start();
  return desk;
}

test("once overtaken, missed questions are answered, but cancel nothing and change no setting", async () => {
  const desk = await startDesk();
  await desk.say("/queue interrupt");
  await desk.stop();
  for (const text of ["/think high", "/stop", "/new", "old"]) desk.write(text);

  const answer = latch();
  desk.model.script.push({ after: answer, text: "For the new one." });
  desk.ready = latch();
  await desk.start();
  await desk.send("new");
  await expect.poll(() => desk.model.requests.length).toBe(1);
  desk.write("/verbose on");
  desk.ready.open();
  await expect.poll(() => desk.sent.slice(1)).toEqual(["Verbose logging enabled."]);

  answer.open();
  await expect.poll(() => desk.sent.slice(2)).toEqual(["For the new one.", "echo: old"]);
  expect(desk.model.requests.at(-1).body.reasoning_effort).toBe("medium");
});

test("a fault in fetching what was missed is logged again if it comes back", async () => {
  const desk = await startDesk();
  await desk.say("hi");
  const refuse = () => Promise.reject(new NatterError("No history.", { code: "refused" }));
  for (const afterRead of [refuse, undefined, refuse]) {
    desk.afterRead = afterRead;
    await desk.catchUp();
    await desk.say("again");
  }
  expect(desk.logs.filter((line) => line.includes("No history."))).toHaveLength(2);
});

test("what was seen and ignored is not answered under new rules, and what was missed is", async () => {
  const desk = await startDesk();
  await desk.say("hi");
  await desk.say("chatter", { addressed: false });
  await desk.stop();
  desk.write("missed", { addressed: false });

  await desk.start({ requireMention: false });
  await desk.say("after");
  expect(desk.sent).toEqual(["echo: hi", "echo: missed", "echo: after"]);
});

test("chatter is stored in batches, and briefly where the bot only listens, and a refused call at once", async () => {
  const desk = await startDesk();
  await desk.say("hi");
  const commit = vi.spyOn(SqliteStore.prototype, "commit");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => {
    vi.useRealTimers();
    commit.mockRestore();
  });
  const cursorWrites = () =>
    commit.mock.calls
      .map(([{ changes }]) => changes.filter(({ fields }) => fields?.cursor))
      .filter((changes) => changes.length > 0)
      .map((changes) => changes.map(({ fields, ttlMs }) => [JSON.parse(fields.cursor).afterId, ttlMs / 86_400_000]));
  const closed = { id: "closed", kind: "group" };

  for (let i = 0; i < 10; i += 1) {
    await desk.send("chatter", { addressed: false });
    await desk.send("chatter", { addressed: false, conversation: closed });
  }
  expect(cursorWrites()).toEqual([]);
  await vi.advanceTimersByTimeAsync(10_000);
  vi.useRealTimers();
  await expect.poll(cursorWrites).toHaveLength(1);
  await commit.mock.results.at(-1).value;

  await desk.send("anyone?", { conversation: closed });
  expect(cursorWrites()).toEqual([
    [
      ["19", 90],
      ["20", 2],
    ],
    [["21", 2]],
  ]);
});

test("an absence that begins while an earlier one is being read is read too", async () => {
  const desk = await startDesk();
  await desk.say("hi");
  const [read, handedOver] = [latch(), latch()];
  desk.afterRead = () => {
    desk.afterRead = undefined;
    read.open();
    return handedOver;
  };
  desk.write("first");
  desk.catchUp();
  await read;

  desk.write("second");
  desk.catchUp();
  await expect.poll(() => desk.sent).toEqual(["echo: hi", "echo: first", "echo: second"]);
  handedOver.open();
});

test("a command does not make the bot join a thread, and a question does", async () => {
  const desk = await startDesk();
  const conversation = { id: "team", kind: "thread", threadId: "t" };
  await desk.say("/whoami", { conversation, sender: { id: "guest" }, native: true });
  await desk.say("lunch?", { conversation, addressed: false });
  await desk.say("one", { conversation });
  await desk.say("two", { conversation, addressed: false });
  expect(desk.sent.slice(1)).toEqual(["echo: one", "echo: two"]);
});

test("a new mention in a thread does not have the bot answer what was said there before it was called", async () => {
  const desk = await startDesk();
  const conversation = { id: "team", kind: "thread", threadId: "t" };
  await desk.say("/whoami", { conversation });
  await desk.stop();
  desk.write("lunch?", { conversation, addressed: false });
  desk.write("missed", { conversation });
  desk.write("and more", { conversation, addressed: false });

  desk.ready = latch();
  await desk.start();
  await desk.say("new", { conversation });
  desk.ready.open();
  await expect.poll(() => desk.sent.at(-1)).toBe("echo: and more");
  expect(desk.sent.slice(1)).toEqual(["echo: new", "echo: missed", "echo: and more"]);
});

test.each(BACKENDS)("on %s, the least recent of 520 chats are read too, and at once if written in", async (backend) => {
  const desk = await startDesk(backend);
  const inChat = (i) => ({ conversation: { id: `chat-${i}`, kind: "direct" }, sender: { id: `person-${i}` } });
  await desk.stop();
  await desk.start({}, { dmPolicy: "open", allowFrom: ["*"] });
  for (const i of [0, 1]) await desk.say("hi", inChat(i));
  await Promise.all(Array.from({ length: 518 }, (_, i) => desk.say("/whoami", inChat(i + 2))));
  await desk.stop();
  desk.sent.length = 0;
  desk.write("missed here", inChat(0));
  desk.write("missed there", inChat(1));

  const sweep = latch();
  desk.ready = sweep;
  await desk.start({}, { dmPolicy: "open", allowFrom: ["*"] });
  desk.ready = undefined;
  await desk.say("again", inChat(0));
  expect(desk.sent.join()).toMatch(/missed here.*again/s);
  sweep.open();
  await expect.poll(() => desk.sent).toContain("echo: missed there");
});

test("on Slack, catching up on many threads leaves room for a live question, and for a thread that is written in", async () => {
  let pacing = false;
  const { fake, ask, shown, stop, launch, lastSaid } = await startSlackBot({ settings: () => ({ pacing }) });
  const calling = (text) => `<@${fake.bot.user_id}> ${text}`;
  const threads = [];
  for (let i = 0; i < 55; i += 1) threads.push((await ask(ids.group, calling(`q${i}`))).ts);
  await stop();
  fake.chats.add(ids.group, { user: ids.owner, text: "unheard", thread_ts: threads[0] });
  const { record: alert } = fake.chats.add(ids.group, { user: ids.guest, text: "The disk is full." });

  pacing = true;
  fake.limitsRates = true;
  const before = fake.calls.length;
  const reads = () => fake.calls.slice(before).filter(({ method }) => method === "conversations.replies");
  await launch();
  await expect.poll(() => reads().length).toBeGreaterThanOrEqual(30);

  await ask(ids.group, calling("why?"), { thread_ts: alert.ts });
  expect(lastSaid()).toContain("The disk is full.");
  await ask(ids.group, "next", { thread_ts: threads[0] });
  await expect
    .poll(() =>
      shown(ids.group)
        .filter(([, thread]) => thread === threads[0])
        .join(),
    )
    .toMatch(/unheard.*next/s);
  expect(reads().length).toBeLessThan(40);
  expect(reads().filter(({ refusal }) => refusal)).toEqual([]);
});

test("Slack's routine refresh reads only the latest threads, and an older one when it is next written in", async () => {
  const { fake, ask, shown } = await startSlackBot();
  const threads = [];
  for (let i = 0; i < 8; i += 1) threads.push((await ask(ids.group, `<@${fake.bot.user_id}> q${i}`)).ts);
  fake.chats.add(ids.group, { user: ids.owner, text: "unheard", thread_ts: threads[0] });

  const before = fake.calls.length;
  const read = () =>
    new Set(
      fake.calls.slice(before).flatMap(({ method, params }) => (method === "conversations.replies" ? params.ts : [])),
    );
  fake.delivery.refresh();
  await expect.poll(() => threads.slice(3).every((ts) => read().has(ts))).toBe(true);

  await ask(ids.group, "next", { thread_ts: threads[0] });
  await expect
    .poll(() =>
      shown(ids.group)
        .slice(8)
        .map(([text]) => text),
    )
    .toEqual(["echo: unheard", "echo: next"]);
  expect(threads.slice(1, 3).filter((ts) => read().has(ts))).toEqual([]);
});

test("Slack's first contacts are found on each page of the chats that it lists, but for those that are closed", async () => {
  const { fake, shown, stop, launch } = await startSlackBot();
  await stop();
  fake.chats.pageSize = 1;
  fake.chats.add("DUMEMBER", { user: ids.member, text: "direct" });
  fake.chats.add("DUGUEST", { user: ids.guest, text: "stranger" });
  const { record } = fake.chats.add("GPRIVATE", { user: ids.guest, text: `<@${fake.bot.user_id}> channel` });

  await launch();
  await expect
    .poll(() => ["DUMEMBER", "GPRIVATE"].flatMap(shown))
    .toEqual([
      ["echo: direct", undefined],
      [expect.stringMatching(/channel$/), record.ts],
    ]);
  expect(fake.calls.filter(({ params }) => params.channel === "DUGUEST")).toEqual([]);
});

test("a Slack app that may list nothing still reads the channels that are named", async () => {
  const { fake, shown, stop, launch, logged } = await startSlackBot({
    settings: { groups: { [ids.group]: {} } },
    prepare: ({ installation }) => (installation.scopes = Object.keys(SCOPES)),
  });
  await stop();
  fake.chats.add(ids.group, { user: ids.guest, text: `<@${fake.bot.user_id}> named` });

  await launch();
  await expect.poll(() => shown(ids.group)).toHaveLength(1);
  expect(fake.calls.map(({ method }) => method)).not.toContain("users.conversations");
  expect([...logged("warn"), ...logged("error")]).toEqual([]);
});
