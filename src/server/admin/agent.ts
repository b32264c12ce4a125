import { randomUUID } from "node:crypto";
import { readControlTokens } from "../../agent/context/control-tokens.js";
import { en } from "../../base/texts/en.js";
import { SECOND_MS, waitWhile } from "../../base/time.js";
import { createIntake } from "../../chat/intake/intake.js";
import { routeMessage } from "../../chat/intake/routing.js";
import type { Parts } from "../../chat/services.js";
import { type Account, CLI, toUnconnectedAccount } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import { hasCost, hasCounts, NANO_PER_USD, spendOf } from "../../core/provider/usage.js";
import { type OutboxItem, readHead } from "../../state/outbox/outbox.js";
import { hasWork } from "../../state/sessions/inbox.js";
import { editOverrides } from "../../state/sessions/session.js";
import { callsIn, type Entry, readTranscript, transcriptLength } from "../../state/sessions/transcript.js";
import type { Store } from "../../storage/backend.js";
import { acquireLease } from "../../storage/lease.js";
import type { Call, Handlers } from "../api/dispatch.js";
import type { Checked } from "../api/protocol.js";
import type { TurnReport } from "../api/shapes.js";
import { settingsFor } from "./rows.js";
import { checkOverrides } from "./sessions.js";

const WAKE_AGAIN_MS = 3 * SECOND_MS;

export const AGENT: Handlers<"agent.run"> = {
  async "agent.run"(call, run) {
    // With an account of its own, a run has an outbox that nobody else empties. Runs that share it take turns.
    const account = toUnconnectedAccount({ id: CLI, accountId: run.sessionId });
    const lease = await acquireLease(call.parts.store, account.key, { signal: call.signal, onWait() {} });
    return submitAndWait(call, account, run).finally(lease.release);
  },
};

async function submitAndWait(
  { parts, signal }: Call,
  account: Account,
  run: Checked<"agent.run">,
): Promise<TurnReport> {
  const { sessionId, message: text, thinking = null, model = null } = run;
  const { store } = parts;
  const intake = createIntake(() => parts, account);
  const from: Pick<InboundMessage, "conversation" | "sender"> = {
    conversation: { id: sessionId, kind: "direct" },
    sender: { id: "local", isOwner: true },
  };
  // A script often passes on someone else's words, which must not be read as commands or directives.
  const message = { ...from, id: randomUUID(), text, verbatim: true, unattended: true };
  const { session } = routeMessage(parts, account, message);

  // What is left out clears an earlier run's choice.
  const { edits } = checkOverrides(parts, { model, think: thinking }, settingsFor(parts, session), en);
  await store.commit({ changes: editOverrides(session, edits) });
  await takeOutbox(store, account.key, sessionId);
  const start = await transcriptLength(store, session);

  await intake(message);
  await seeThrough(parts, session, signal);
  // Nobody is left to read the answer, so it is not worth paying for.
  if (signal.aborted) await intake({ ...from, id: randomUUID(), text: "/stop", native: true });

  const asides = (await takeOutbox(store, account.key, sessionId)).filter(({ kind }) => kind !== "answer");
  const remarks = asides.map(({ text, markdown, code }) => [text, markdown, code].filter(Boolean).join("\n\n"));
  const added = await readTranscript(store, session, start);
  // An earlier run's unfinished turn may have ended first.
  const opening = added.findLastIndex(({ type }) => type === "user");
  const result = describeTurn(opening < 0 ? [] : added.slice(opening));
  const notice = signal.aborted ? undefined : asides.findLast(({ kind }) => kind === "notice")?.text;
  return { ...result, remarks, error: result.ok ? undefined : (notice ?? "Stopped before the turn ended.") };
}

/** No sweep covers a run's account, and a worker that dies forgets the sessions that were waiting for its slots. */
async function seeThrough({ store, queue }: Parts, session: string, signal: AbortSignal): Promise<void> {
  let wokenAtMs = performance.now();
  await waitWhile(async () => {
    if (performance.now() - wokenAtMs > WAKE_AGAIN_MS) {
      wokenAtMs = performance.now();
      await queue.wake(session);
    }
    return hasWork(store, session);
  }, signal);
}

async function takeOutbox(store: Store, account: string, chat: string): Promise<OutboxItem[]> {
  const items: OutboxItem[] = [];
  for (;;) {
    const head = await readHead(store, account, chat);
    if (!head) return items;
    if (await head.remove()) items.push(head.item);
  }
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
    costUsd: hasCost(spend) ? spend.nanoUsd / NANO_PER_USD : undefined,
  };
}
