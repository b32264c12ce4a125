import { randomUUID } from "node:crypto";
import type { Store } from "../backend/backend.js";
import { assembleBot } from "../bot.js";
import { toAccount } from "../channel/account.js";
import type { Channel } from "../channel/channel.js";
import type { InboundMessage } from "../channel/messages.js";
import { configError } from "../config/faults.js";
import { applyDirectives } from "../directives/apply.js";
import { model, think } from "../directives/builtin.js";
import type { Use } from "../directives/parse.js";
import { isBlank } from "../directives/scan.js";
import { type OverrideEdits, Settings } from "../directives/settings.js";
import { NatterError } from "../errors.js";
import { type Route, routeMessage } from "../intake/routing.js";
import { renderPlainText } from "../markdown/rich-text.js";
import type { Setup } from "../parts.js";
import { readControlTokens } from "../reply/control-tokens.js";
import { editOverrides, loadSession } from "../sessions/session.js";
import { callsIn, type Entry, readTranscript } from "../sessions/transcript.js";
import { en } from "../texts/en.js";
import { hasCost, hasCounts, spendOf } from "../usage/usage.js";
import { quieter } from "./chat.js";
import { type CommonFlags, printable, withStore } from "./context.js";
import { runUntilStopped } from "./lifetime.js";

const CHANNEL_ID = "cli";
const MAX_LENGTH = 1_000_000;
const NANO = 1e9;

interface AgentFlags extends CommonFlags {
  message: string;
  thinking?: string;
  model?: string;
  sessionId?: string;
  json?: boolean;
}

/** Runs one turn. The answer goes to standard output as the model wrote it, and all else to standard error. */
export async function agent(flags: AgentFlags): Promise<void> {
  const { sessionId = randomUUID() } = flags;
  try {
    if (isBlank(flags.message)) throw new NatterError("--message is empty.", { code: "bad_flag" });
    if (isBlank(sessionId)) throw new NatterError("--session-id is empty.", { code: "bad_flag" });

    await withStore(flags, async (store, setup) => {
      const result = await runTurn(store, setup, { ...flags, sessionId });
      if (flags.json) console.log(JSON.stringify({ ...result, sessionId }));
      else if (result.text) console.log(process.stdout.isTTY ? result.text.replace(/.+/g, printable) : result.text);
      if (!result.ok) process.exitCode = 1;
    });
  } catch (error) {
    if (flags.json && error instanceof NatterError) console.log(JSON.stringify({ ok: false, error: error.message }));
    throw error;
  }
}

async function runTurn(store: Store, setup: Setup, flags: AgentFlags & { sessionId: string }) {
  const { sessionId } = flags;
  const message: InboundMessage = {
    id: randomUUID(),
    conversation: { id: sessionId, kind: "direct" },
    sender: { id: "local", isOwner: true },
    text: flags.message,
    // A script often passes on someone else's words, which must not be read as commands or directives.
    verbatim: true,
    unattended: true,
  };

  let notice: string | undefined;
  let isSettled = false;
  const channel: Channel = {
    id: CHANNEL_ID,
    // With an account of its own, a run neither waits for another's lease nor picks up its unfinished turn.
    accountId: sessionId,
    local: true,
    format: { maxLength: MAX_LENGTH, render: renderPlainText },
    start({ receive, fail }) {
      const settle = async () => {
        await (await receive(message)).settled();
        isSettled = true;
        await bot.stop();
      };
      settle().catch(fail);
    },
    send({ kind, text }) {
      if (kind === "notice") notice = text;
      if (kind !== "answer") console.error(text.replace(/.+/g, printable));
      return undefined;
    },
  };

  const route = routeMessage(setup, toAccount(channel), message);
  await store.commit({ changes: editOverrides(route.session, chooseSettings(setup, route, flags)) });
  const { historyStart } = (await loadSession(store, route.session)).progress;
  const start = historyStart + (await readTranscript(store, route.session, historyStart)).length;

  const bot = assembleBot(quieter(setup), { channels: [channel] });
  await runUntilStopped(bot, {});

  const added = await readTranscript(store, route.session, start);
  // An earlier run's unfinished turn may have ended first.
  const opening = added.findLastIndex(({ type }) => type === "user");
  const result = describeTurn(opening < 0 ? [] : added.slice(opening));
  return result.ok ? result : { ...result, error: (isSettled && notice) || "Stopped before the turn ended." };
}

/** Checks the flags as a chat would check the same directives. A flag that is left out clears an earlier run's. */
function chooseSettings({ config, models }: Setup, { agent }: Route, flags: AgentFlags): OverrideEdits {
  const chosen = flags.model === undefined ? undefined : models.require(flags.model, ["--model"]);
  if (models.faults.length > 0) throw configError(models.faults);

  const word = flags.thinking;
  const settings = new Settings({}, { config, models, agent, channelId: CHANNEL_ID });
  const level = word === undefined ? undefined : think.read(word, settings.scope);
  const uses: Use[] = [
    chosen ? { directive: model, action: "set", value: chosen.ref } : { directive: model, action: "clear" },
    level
      ? { directive: think, action: "set", value: level }
      : { directive: think, ...(word === undefined ? { action: "clear" } : { action: "invalid", word }) },
  ];

  const applied = applyDirectives(uses, settings, en);
  if (applied.refusal !== undefined) throw new NatterError(applied.refusal, { code: "bad_flag" });
  return applied.edits;
}

function describeTurn(entries: readonly Entry[]) {
  const said = entries.filter((entry) => entry.type === "assistant");
  const last = entries.findLast(({ type }) => type !== "call");
  const spend = spendOf(callsIn(entries));
  const { input, output, cacheRead, cacheWrite, total } = spend;

  return {
    ok: last?.type === "assistant" && last.toolCalls.length === 0,
    text: said.flatMap(({ text }) => readControlTokens(text).text || []).join("\n\n"),
    model: said.at(-1)?.model,
    usage: hasCounts(spend) ? { input, output, cacheRead, cacheWrite, total } : undefined,
    costUsd: hasCost(spend) ? spend.nanoUsd / NANO : undefined,
  };
}
