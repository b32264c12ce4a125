import { describe, expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { CLAUDE, CODEX, GEMINI, startWith } from "../runtimes/support.js";
import { ADAPTERS, ask, modelFrom, startStrict, startStrictBot, vendorsAt } from "../support/vendors.js";

const ENDLESS = { reasoning: "", text: Array(2000).fill(""), frameGapMs: 50 };
const limitedTo = (model, limitMs) => ({ ...model, endpoint: { ...model.endpoint, silenceLimitMs: limitMs } });

describe.each(ADAPTERS)("%s", (_, ref, params) => {
  test("a stream of empty deltas is cut at the limit for silence, even with thinking on", async () => {
    const strict = await startStrict();
    const model = modelFrom(ref, vendorsAt(strict.url));
    await ask(model, { params });
    strict.script.push(ENDLESS);
    await expect(ask(limitedTo(model, 700), { params })).rejects.toMatchObject({ kind: "cut_off" });
  });

  test("a tool call is no silence", async () => {
    const strict = await startStrict();
    strict.script.push({ reasoning: "", calls: [{ name: "read", input: { path: "notes.md" } }] });
    const tools = [{ name: "read", description: "Reads.", parameters: { type: "object", properties: {} } }];
    const deltas = [];
    await ask(modelFrom(ref, vendorsAt(strict.url)), { params, tools, onDelta: (delta) => deltas.push(delta) });
    expect(deltas.some(({ isProgress }) => isProgress)).toBe(true);
  });
});

test("empty deltas draw the notice, also from a model that could be thinking unseen", async () => {
  const chats = [];
  for (const ref of ["anthropic/claude-sonnet-4-6", "google/gemini-3-flash-preview"]) {
    const chat = await startStrictBot([ref]);
    chat.strict.script.push(ENDLESS);
    await chat.send("hi");
    chats.push(chat);
  }
  for (const chat of chats) {
    await expect.poll(() => chat.shown()).toEqual([en.turn.retrying]);
    await chat.say("/stop");
  }
});

describe.each([CLAUDE, CODEX, GEMINI])("$runtime", (kind) => {
  test("empty deltas give the turn to a fallback, unless the program has acted", async () => {
    const { chat, program } = await startWith(kind, {
      defaults: { model: { primary: kind.ref, fallbacks: ["mock/plain"] } },
      config: { models: { providers: { [kind.ref.split("/")[0]]: { timeoutSeconds: 1 } } } },
    });
    program.script([{ babble: true }], [{ command: "pay" }, { babble: true }]);

    expect((await chat.say("one")).slice(-2)).toEqual([en.turn.fellBack(kind.ref, "mock/plain"), "echo: one"]);
    expect((await chat.say("two")).at(-1)).toBe(en.failure.program_broke_off);
    expect([program.runs().length, chat.model.requests.length]).toEqual([2, 1]);
  });
});
