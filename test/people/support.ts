import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { defineChannel, defineTool, renderPlainText } from "natter";
import { scriptedModel } from "natter/testing";
import { expect } from "vitest";
import { z } from "zod";
import { readWhereabouts } from "../../src/server/gateway-files.js";
import { join as connect, startGateway } from "../gateway/support.js";
import { backUp } from "../state/back-up.js";
import { merge } from "../support/world.js";
import { storeOf, timeZone } from "../usage/support.js";

export const team = { conversation: { id: "team", kind: "group" } };
export const inThread = (threadId) => ({ conversation: { id: "team", kind: "thread", threadId } });
export const TEAM_SESSION = "main:desk:default:group:team";
export const sessionOf = (who) => `main:desk:default:direct:${who}`;

const refund = defineTool({
  name: "refund",
  description: "For a test.",
  input: z.object({ reason: z.string() }),
  approver: { people: ["desk:ann", "desk:bob"], chat: "desk:managers" },
  run: () => "Paid.",
});

/** It answers with the last line that it was sent, and its summaries repeat every word in capitals. */
function parrot({ messages, tools }) {
  const text = messages.map(({ text }) => text).join("\n");
  if (tools.length === 0) return { text: `Summary: ${[...new Set(text.match(/\b[A-Z]{6,}\b/g))].join(" ")}` };
  return { text: `re ${text.split("\n").at(-1)}`.slice(0, 200) };
}

/** A bot on a channel whose platform keeps everything: `threads` and `missed` are what it would show the bot. */
export async function startDesk({ backend, config = {} } = {}) {
  const sent = [];
  const refusals = new Map();
  const threads = new Map();
  const missed = [];
  let context;
  const channel = defineChannel({
    id: "desk",
    settings: {
      allowFrom: ["ann", "bob"],
      groupPolicy: "open",
      groups: { managers: {}, "*": {} },
      pacing: false,
    },
    format: { maxLength: 4000, render: renderPlainText },
    start: (given) => void (context = given),
    async send(message) {
      if (refusals.has(message.conversation.id)) throw refusals.get(message.conversation.id);
      return { messageId: String(sent.push(message)) };
    },
    download: async ({ ref }) => new Response(ref),
    readThread: async ({ conversation }) => threads.get(conversation.threadId) ?? [],
    fetchMissed: async ({ conversation }) => missed.filter((message) => message.conversation.id === conversation.id),
  });
  const model = scriptedModel(parrot);
  const bot = await startGateway({
    backend,
    channels: [channel],
    providers: [model.provider],
    tools: [refund],
    config: merge(
      { agents: { defaults: { model: model.ref, userTimezone: timeZone, heartbeat: { every: 0 } } } },
      config,
    ),
  });

  const message = (from, text, fields) => ({
    id: randomUUID(),
    conversation: { id: `dm-${from}`, kind: "direct" },
    sender: { id: from, name: `${from} by name` },
    text,
    addressed: true,
    ...fields,
  });
  const send = (...said) => context.receive(message(...said));
  const call = async (method, params) => (await connect(readWhereabouts(bot.stateDir))).call(method, params);

  return {
    ...bot,
    model,
    sent,
    refusals,
    threads,
    missed,
    message,
    send,
    call,
    store: await storeOf(bot),
    rate: (feedback) => context.rate(feedback),
    forget: (deletion) => context.forget(deletion),
    storage: (owner) => context.storage(owner),
    erase: (who) => call("people.erase", { person: `desk:${who}` }),
    lastRequest: () => JSON.stringify(model.requests.at(-1)),
    /** Resolves with the last message that the bot has sent. */
    async say(...said) {
      await (await send(...said)).settled();
      return sent.at(-1);
    },
    /** Starts a turn whose model does not answer until the returned function is called. */
    async hold(...said) {
      let release;
      const asked = model.requests.length;
      model.script.push({ text: `late ${said[1]}`, after: new Promise((resolve) => (release = resolve)) });
      await send(...said);
      await expect.poll(() => model.requests.length).toBeGreaterThan(asked);
      return release;
    },
  };
}

/** The keys in a backup, and the files in the state folder, that hold a word. */
export async function tracesOf(word, bot) {
  const keys = (await backUp(bot)).filter((item) => JSON.stringify(item).includes(word)).map(({ key }) => key);
  const files = readdirSync(bot.stateDir, { recursive: true, withFileTypes: true })
    // Closing a file would drop this process's locks on it, so the database is read by another.
    .filter((entry) => entry.isFile() && !entry.name.startsWith("natter."))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => path.includes(word) || readFileSync(path).includes(word));
  const { stdout } = spawnSync("grep", ["-lsF", word, "natter.db", "natter.db-wal"], { cwd: bot.stateDir });
  return [...keys, ...files.map((path) => relative(bot.stateDir, path)), ...String(stdout).split("\n").filter(Boolean)];
}
