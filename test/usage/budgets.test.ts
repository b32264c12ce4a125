import { createBot } from "natter";
import { describe, expect, test } from "vitest";
import { telegram } from "../../channels/telegram/index.js";
import { en } from "../../src/base/texts/en.js";
import { decideAccess } from "../../src/chat/access/access.js";
import { decideAllowance } from "../../src/chat/budgets/allowance.js";
import { toAccount } from "../../src/core/channel/account.js";
import { blankMessage, webAccount } from "../../src/server/web-channel.js";
import { askForRun, noteChange, putSchedule } from "../../src/state/schedules/schedules.js";
import { openBeside } from "../schedule/beside.js";
import { startBot } from "../support/bot.js";
import { latch, never } from "../support/scratch.js";
import { BACKENDS, MEMBER, OTHER_MEMBER, OWNER, STRANGER } from "../support/world.js";

const member = { from: MEMBER };
const daily = (amount) => ({ daily: amount });
const using = (prompt_tokens, completion_tokens = 0) => ({ text: "Hi.", usage: { prompt_tokens, completion_tokens } });
const budgetLines = async (chat, options) => (await chat.say("/status", options))[0].match(/💰.*/g) ?? [];

/** Only priced models. */
const priced = (budgets, more = []) => ({
  budgets,
  models: {
    providers: {
      mock: {
        models: [
          { id: "smart", cost: { input: 3, output: 15 } },
          { id: "deep", cost: { input: 0, output: 0 } },
          ...more,
        ],
      },
    },
  },
});

describe.each(BACKENDS)("on the %s backend", (backend) => {
  test("the owner hears once at 80%, the answer shrinks to what is left, and then the sender is refused", async () => {
    const chat = await startBot({ backend, config: priced({ sender: daily({ usd: 1 }) }) });
    chat.model.script.push(using(250_000), using(20_000), using(50_000), using(13_000));
    const turn = async () => {
      await chat.say("/new", member);
      return chat.say("hi", member);
    };

    await turn();
    expect(chat.shown(OWNER)).toEqual([]);
    await turn();
    await turn();
    expect(chat.lastRequest().body.max_tokens).toBe(8192);
    expect(await budgetLines(chat, member)).toEqual(["💰 Your budget today: $0.0400 of $1.00 left"]);

    // $0.04 buys 2,666 tokens at $15 a million, less what the short prompt takes.
    await turn();
    expect(chat.lastRequest().body.max_tokens).toBeGreaterThan(2200);
    expect(chat.lastRequest().body.max_tokens).toBeLessThan(2666);

    await chat.restart();
    expect(await turn()).toEqual([en.failure.own_daily_budget]);
    expect(chat.model.requests).toHaveLength(4);
    await expect
      .poll(() => chat.shown(OWNER))
      .toEqual(["💰 The budget for telegram:2 is running out: $0.81 of $1.00 used today."]);
    expect(await chat.say("hi", { from: OTHER_MEMBER })).toEqual(["echo: hi"]);
    expect(await chat.say("/model deep free", member)).toEqual(["echo: free"]);
  });

  test("a call waits for room that another has reserved, and is not refused", async () => {
    const chat = await startBot({ backend, config: { budgets: { agent: daily({ tokens: 10_000 }) } } });
    const held = latch();
    chat.model.script.push({ ...using(100, 10), after: held });
    const first = await chat.send("one", member);
    await chat.untilModelIsAsked();
    const second = await chat.send("two", { from: OTHER_MEMBER });
    const card = async () => (await chat.send("/status", { from: OTHER_MEMBER })) && chat.shown(OTHER_MEMBER).join();
    await expect.poll(card).toContain("answering");
    expect(chat.model.requests).toHaveLength(1);

    held.open();
    await Promise.all([first.settled(), second.settled()]);
    expect([chat.shown(MEMBER), chat.shown(OTHER_MEMBER)]).toEqual([["Hi."], expect.arrayContaining(["echo: two"])]);
  });
});

test("unknown usage counts at a marked estimate, a stopped call at its reservation, and a refused one at nothing", async () => {
  const chat = await startBot({ config: { budgets: { sender: daily({ tokens: 20_000 }) } } });
  chat.model.script.push({ error: { status: 401 } });
  await chat.say("hi");
  expect(await budgetLines(chat)).toEqual(["💰 Your budget today: 20k of 20k tokens left"]);

  chat.model.script.push({ text: "word ".repeat(3200), usage: null });
  await chat.say("hi");
  expect(await budgetLines(chat)).toEqual([expect.stringMatching(/about 1[45](\.\d)?k of 20k tokens left/)]);
  expect((await chat.say("/usage cost"))[0]).toContain("Today: unknown tokens in 1 call");

  chat.model.script.push({ text: ["a", never()] });
  const stopped = await chat.send("hi");
  await chat.untilModelIsAsked(3);
  await chat.say("/stop");
  await stopped.settled();
  expect(await budgetLines(chat)).toEqual([expect.stringMatching(/about [123](\.\d)?k of 20k tokens left/)]);
});

test("a tool loop stops at the cap, and no fallback is tried", async () => {
  const model = { primary: "mock/smart", fallbacks: ["mock/plain"] };
  const config = { budgets: { agent: { monthly: { tokens: 5000 } } }, agents: { defaults: { model } } };
  const chat = await startBot({ config });
  chat.model.respond = () => ({ calls: [{ name: "read", input: { path: "." } }] });

  expect(await chat.say("go", member)).toEqual([en.failure.shared_monthly_budget]);
  expect(chat.model.requests.map(({ body }) => body.model)).toEqual(["smart", "smart", "smart"]);
  expect(await budgetLines(chat, member)).toEqual([]);
  expect(await budgetLines(chat)).toEqual(["💰 Agent budget this month: 380 of 5k tokens left"]);
});

test("a new budget counts the month so far, and what it turned away is not sent later", async () => {
  const chat = await startBot();
  await chat.say("hi");
  expect(chat.lastRequest().body.max_tokens).toBeUndefined();

  await chat.restart({ budgets: { sender: { monthly: { tokens: 1600 } } } });
  expect(await chat.say("turned away")).toContain(en.failure.own_monthly_budget);
  await chat.restart({ budgets: { sender: { monthly: { tokens: 1600 } }, people: { "telegram:1": {} } } });
  expect(await chat.say("again")).toEqual(["echo: again"]);
  expect(JSON.stringify(chat.lastRequest().body)).not.toContain("turned away");
});

test.each([
  [{}, true],
  [{ agent: daily({ tokens: 900_000 }) }, true],
  [{ sender: daily({ tokens: 900_000 }) }, false],
  [{ stranger: {} }, false],
])("on an open bot with budgets of %j, a stranger stops at 200,000 tokens: %s", async (budgets, stops) => {
  const chat = await startBot({ config: { budgets, channels: { telegram: { dmPolicy: "open" } } } });
  chat.model.respond = () => using(100, 199_900);
  for (const from of [STRANGER, MEMBER]) await chat.say("hi", { from });

  expect(await chat.say("hi", { from: STRANGER })).toEqual([stops ? en.failure.own_daily_budget : "Hi."]);
  expect(await chat.say("hi", member)).toEqual(["Hi."]);
});

const inGroup = { chat: { id: -5, type: "supergroup" } };
const unprompted = { requireMention: false };

test.each([
  [{ allowFrom: [MEMBER, "*"] }, {}, true],
  [{ dmPolicy: "pairing", allowFrom: [MEMBER, "*"] }, {}, true],
  [{ groups: { "*": unprompted } }, inGroup, true],
  [{ groupPolicy: "open", groups: { "*": unprompted } }, inGroup, true],
  [{ dmPolicy: "open", groups: { "-5": unprompted } }, inGroup, true],
  [{ groups: { "-5": unprompted, "*": {} } }, inGroup, true],
  [{ groups: { "-5": { ...unprompted, trusted: true } } }, inGroup, false],
  [{ groups: { "*": { ...unprompted, trusted: true } } }, inGroup, true],
  [{ groups: { "-5": { ...unprompted, budget: {} } } }, inGroup, false],
  [{ groups: { "-5": unprompted, "*": { budget: {} } } }, inGroup, false],
  [{ groups: { "-5": unprompted, "-6": { budget: {} } } }, inGroup, true],
  [{ dmPolicy: "open", groups: { "*": { budget: {} } } }, {}, true],
])("someone unknown who gets in by %j and %j is on the strangers' budget: %s", async (settings, where, stops) => {
  const chat = await startBot({ config: { channels: { telegram: settings } } });
  chat.model.respond = () => using(100, 199_900);
  for (const from of [STRANGER, MEMBER]) await chat.say("hi", { from, ...where });

  expect(await chat.say("hi", { from: STRANGER, ...where })).toEqual([stops ? en.failure.own_daily_budget : "Hi."]);
  expect(await chat.say("hi", { from: MEMBER, ...where })).toEqual(["Hi."]);
});

describe.each(BACKENDS)("on the %s backend, a group's budget", (backend) => {
  const guest = { from: STRANGER, ...inGroup };
  const withBudget = (budget, budgets = {}) => ({
    backend,
    config: { budgets, channels: { telegram: { groups: { "-5": { ...unprompted, budget } } } } },
  });

  test("caps each guest in place of the strangers' budget, and no member", async () => {
    const chat = await startBot(withBudget(daily({ tokens: 30_000 }), { stranger: {} }));
    let billed = 0;
    chat.model.respond = ({ body }) => {
      billed += 100 + (body.max_tokens ?? 0);
      return using(100, body.max_tokens);
    };

    const answers = [];
    for (let i = 0; i < 6; i += 1) answers.push(...(await chat.say("hi", guest)));
    expect([answers[0], answers.at(-1)]).toEqual(["Hi.", en.failure.own_daily_budget]);
    expect(billed).toBeLessThanOrEqual(30_000);
    expect(await chat.say("hi", { from: STRANGER + 1, ...inGroup })).toEqual(["Hi."]);
    await chat.say("hi", { from: MEMBER, ...inGroup });
    expect(chat.lastRequest().body.max_tokens).toBeUndefined();
  });

  test.each([
    ["holds a job that a guest added while they could", STRANGER, 0],
    ["leaves a member's job alone", MEMBER, 1],
  ])("%s", async (_, from, calls) => {
    const chat = await startBot(withBudget(daily({ tokens: 0 }), { stranger: {} }));
    const { store } = await openBeside(chat);
    const replyTo = { account: "telegram:default", conversation: { id: "-5", kind: "group" } };
    const task = { kind: "job", prompt: "Tea.", replyTo, person: `telegram:${from}`, locale: "en", timeZone: "UTC" };
    const job = { id: "tea", task, timing: { kind: "every", everyMs: 1e9 }, dueAtMs: Date.now() + 1e9 };
    await store.commit({ changes: [...putSchedule(job), noteChange(job.id)] });
    await askForRun(store, job.id);

    await expect.poll(() => chat.shown(-5)).toEqual([expect.stringContaining(calls ? "echo: Tea." : "budget")]);
    expect(chat.model.requests).toHaveLength(calls);
  });

  test("of {} leaves guests under the budget that everyone has", async () => {
    const budgets = { stranger: daily({ tokens: 0 }), sender: daily({ tokens: 30_000 }) };
    const chat = await startBot(withBudget({}, budgets));
    chat.model.respond = () => using(100, 29_900);
    expect(await chat.say("hi", guest)).toEqual(["Hi."]);
    expect(await chat.say("hi", guest)).toEqual([en.failure.own_daily_budget]);
  });
});

test("a group's budget in dollars needs prices", () => {
  const channel = telegram({ botToken: "1:unused", groups: { "-5": { budget: daily({ usd: 2 }) } } });
  const options = { model: "own/model", providers: [{ id: "own", call() {} }], channels: [channel], env: {} };
  expect(() => createBot(options)).toThrow(/channels\.telegram\.groups.*-5.*budget\.daily\.usd: no price is known/);
});

test.each([
  ["a configured owner", { commands: { ownerAllowFrom: ["telegram:7"] } }, false],
  ["a paired owner", { pairing: { isOwner: true, accounts: [] } }, false],
  ["a paired person", { pairing: { accounts: ["telegram:default"] } }, false],
  ["someone paired with another account", { pairing: { accounts: ["telegram:support"] } }, true],
])("on an account that is open to all, is %s a stranger?", (_, known, isStranger) => {
  const settings = { allowFrom: ["*"], groupPolicy: "open", groups: { "*": {} } };
  const facts = {
    account: toAccount({ id: "telegram", settings }),
    commands: { ownerAllowFrom: [] },
    pairing: { person: "telegram:7", accounts: [] },
  };
  for (const kind of ["direct", "group"]) {
    const message = { sender: { id: "7" }, conversation: { id: "1", kind }, addressed: true };
    expect(decideAccess({ ...facts, ...known, message })).toMatchObject({ kind: "admit", isStranger });
  }
});

test("whoever holds a token for web chat is no stranger", () => {
  const message = blankMessage({ user: "kiosk", scopes: ["operator.write"] }, "main");
  const facts = { message, commands: { ownerAllowFrom: [] }, pairing: { accounts: [] } };
  expect(decideAccess({ account: webAccount(), ...facts })).toMatchObject({ kind: "admit", isStranger: false });
});

test("session_status gives the model the card, with the context as it is now", async () => {
  const budgets = { sender: daily({ tokens: 150_000 }), agent: daily({ tokens: 500_000 }) };
  const chat = await startBot({ config: { budgets } });
  chat.model.script.push({ ...using(50_000), text: "", calls: [{ name: "session_status", input: {} }] });
  await chat.say("how are we doing?", member);

  expect(chat.lastRequest().body.messages.at(-1).content.split("\n")).toEqual([
    "🧠 Model: mock/smart · Runtime: embedded",
    "📚 Context: 50k/200k (25%) · Compactions: 0",
    "💰 Your budget today: 100k of 150k tokens left",
    "⚙️ Think: medium · Verbose: off · Reasoning: off",
    "📥 Queue: followup · answering · 0 waiting",
  ]);
});

test.each([
  [{ sender: daily({ usd: 2 }) }, "budgets.sender.daily.usd: no price is known for own/model."],
  [{ heartbeat: { monthly: { usd: 2 } } }, "budgets.heartbeat.monthly.usd: no price is known for own/model."],
  [{ agent: daily({}) }, "budgets.agent.daily: needs usd or tokens."],
  [{ agent: daily({ tokens: -1 }) }, "budgets.agent.daily.tokens: must be at least 0."],
  [{ people: { ann: {} } }, "budgets.people.ann: must name the channel and the id"],
])("budgets of %j are a configuration error", (budgets, message) => {
  const options = { model: "own/model", providers: [{ id: "own", call() {} }], channels: [], env: {} };
  expect(() => createBot({ ...options, config: { budgets } })).toThrow(message);
});

test.each([
  [{ spent: 0, held: 0 }, {}, 8000],
  [{ spent: 8000, held: 0 }, {}, 1000],
  [{ spent: 8744, held: 0 }, {}, 256],
  [{ spent: 8745, held: 0 }, {}, "refuse"],
  [{ spent: 8000, held: 0 }, { isAside: true }, "refuse"],
  [{ spent: 8900, held: 0 }, { wantedTokens: 100 }, 100],
  [{ spent: 0, held: 4000 }, {}, 5000],
  [{ spent: 0, held: 6000 }, {}, "wait"],
])("with %j of 10,000 tokens and a prompt of 1,000, a wish of %j gets %s", (used, wish, expected) => {
  const worstCase = (output) => ({ tokens: 1000 + output, usd: 0 });
  const reading = { unit: "tokens", limit: 10_000, ...used };
  const allowance = decideAllowance([reading], { wantedTokens: 8000, worstCase, ...wish });
  expect(allowance.outputTokens ?? allowance.kind).toBe(expected);
});
