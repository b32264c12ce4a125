import assert from "node:assert/strict";
import { z } from "zod";
import { Catalog } from "../base/texts/catalog.js";
import { SECOND_MS } from "../base/time.js";
import { defineTool } from "../core/tool/tool.js";
import { AWKWARD_TEXT, type ContractCase, type ContractOptions, casesOf } from "./contract.js";
import { until } from "./progress.js";
import { type TestBot, type TestBotOptions, testBot } from "./test-bot.js";

/** How the vendor's server is to answer one request. */
export interface VendorAnswer {
  /** The pieces to stream. */
  text?: string[];
  calls?: { name: string; input: Record<string, unknown> }[];
  /** An HTTP error, in place of an answer. */
  error?: { status: number };
  /** Holds the answer back until this resolves. */
  after?: Promise<unknown>;
}

/** A stand-in for the vendor's server, which reports token counts with each answer. `FakeModel` and `StrictProvider` fit. */
export interface FakeVendor {
  /** The contract adds answers here, for the server to give in order. */
  script: { push(...answers: VendorAnswer[]): unknown };
  requests: readonly { body: unknown; wasAborted: boolean }[];
  close(): unknown;
}

/** Your provider, pointed at `server`. */
export interface ProviderHarness extends Pick<TestBotOptions, "providers" | "config" | "env"> {
  /** `provider/model` */
  model: string;
  server: FakeVendor;
}

interface Stage {
  chat: TestBot;
  server: FakeVendor;
  timeoutMs: number;
}

const tide = defineTool({
  name: "tide",
  description: "Tell the time of high tide.",
  input: z.object({ port: z.string() }),
  run: ({ port }) => `High tide in ${port} is at noon.`,
});

function assertSent({ requests }: FakeVendor, texts: string[]): void {
  const body = JSON.stringify(requests.at(-1)?.body);
  for (const text of texts) assert.ok(body.includes(JSON.stringify(text).slice(1, -1)), `The request lacks "${text}".`);
}

const CHECKS: Record<string, (stage: Stage) => Promise<void>> = {
  async "joins a streamed answer"({ chat, server }) {
    server.script.push({ text: ["It is ", AWKWARD_TEXT] });
    assert.deepEqual(await chat.say("Well?"), [`It is ${AWKWARD_TEXT}`]);
  },

  async "sends the system prompt, the tools and the history"({ chat, server }) {
    server.script.push({ text: ["Noted down."] }, { text: ["Yes."] });
    await chat.say(AWKWARD_TEXT);
    assert.deepEqual(await chat.say("Do you remember?"), ["Yes."]);
    assertSent(server, ["Speak like a sailor.", tide.description, AWKWARD_TEXT, "Noted down.", "Do you remember?"]);
  },

  async "passes on every tool call, and sends each result back"({ chat, server }) {
    const calls = ["Brest", "Cádiz"].map((port) => ({ name: tide.name, input: { port } }));
    server.script.push({ calls }, { text: ["At noon."] });
    assert.deepEqual(await chat.say("When?"), ["At noon."]);
    assertSent(server, ["High tide in Brest is at noon.", "High tide in Cádiz is at noon."]);
  },

  async "reports token counts"({ chat, server }) {
    server.script.push({ text: ["Yes."] });
    await chat.say("/usage tokens");
    assert.match((await chat.say("Well?")).join("\n"), /Usage: [1-9]\S* in \/ [1-9]\S* out/);
  },

  async "reports an outage as worth another try"({ chat, server }) {
    server.script.push({ error: { status: 503 } }, { text: ["Back."] });
    assert.equal((await chat.say("Are you there?")).at(-1), "Back.");
  },

  async "reports a refused key as such, and does not try it again"({ chat, server }) {
    server.script.push({ error: { status: 401 } });
    assert.deepEqual(await chat.say("Well?"), [new Catalog().texts("en").failure.bad_credentials]);
    assert.equal(server.requests.length, 1);
  },

  async "drops its request when the turn is stopped"({ chat, server, timeoutMs }) {
    server.script.push({ after: new Promise(() => {}) });
    await chat.send("Well?");
    const request = () => server.requests[0];
    await until(request, timeoutMs, () => "No request reached the server.");
    await chat.say("/stop");
    const isDropped = () => request()?.wasAborted;
    await until(isDropped, timeoutMs, () => "The request is still open. Pass `signal` on to it.");
  },
};

/**
 * What every provider must do, as tests that run a whole bot on it. `start` is called afresh for each.
 *
 * @example
 * for (const { name, run } of providerContract(start)) test(name, run);
 */
export function providerContract(
  start: () => ProviderHarness | Promise<ProviderHarness>,
  { timeoutMs = 30 * SECOND_MS }: ContractOptions = {},
): ContractCase[] {
  return casesOf(CHECKS, async (check) => {
    const { server, ...options } = await start();
    let chat: TestBot | undefined;
    try {
      chat = await testBot({ ...options, timeoutMs, tools: [tide], files: { "AGENTS.md": "Speak like a sailor." } });
      await check({ chat, server, timeoutMs });
    } finally {
      await chat?.stop();
      await server.close();
    }
  });
}
