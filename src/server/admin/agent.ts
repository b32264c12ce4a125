import { randomUUID } from "node:crypto";
import { NatterError } from "../../base/errors.js";
import { en } from "../../base/texts/en.js";
import { SECOND_MS } from "../../base/time.js";
import { asMessage, type Recipient } from "../../chat/access/recipients.js";
import { isBlank } from "../../chat/directives/scan.js";
import { routeMessage } from "../../chat/intake/routing.js";
import { summaryOf } from "../../chat/outside/run.js";
import type { Parts, Snapshot } from "../../chat/services.js";
import { entryFor, type Submission, submit } from "../../chat/submit.js";
import { type Account, CLI, personId, toUnconnectedAccount } from "../../core/channel/account.js";
import { MAX_MESSAGE_CHARS } from "../../core/channel/limits.js";
import type { Reply } from "../../state/outbox/outbox.js";
import { updateDirectory } from "../../state/sessions/directory.js";
import { SCRIPTS_ACCOUNT } from "../../state/sessions/inbox.js";
import { SCRIPT } from "../../state/sessions/policy.js";
import type { TurnResult } from "../../state/sessions/results.js";
import { countCancellation, editOverrides, loadSession, touchSession } from "../../state/sessions/session.js";
import { acquireLease } from "../../storage/lease.js";
import type { Call, Handlers } from "../api/dispatch.js";
import type { Checked } from "../api/protocol.js";
import type { TurnReport } from "../api/shapes.js";
import { settingsFor } from "./rows.js";
import { checkOverrides } from "./sessions.js";

/** How long a run that was stopped may take to say what it had spent. */
const STOP_WITHIN_MS = SECOND_MS;

export const AGENT: Handlers<"agent.run"> = {
  async "agent.run"(call, run) {
    const account = toUnconnectedAccount({ id: CLI, accountId: run.sessionId });
    // Runs that share a session take turns, so that stopping one cannot cancel another.
    const lease = await acquireLease(call.parts.store, account.key, { signal: call.signal, onWait() {} });
    return runAndReport(call, account, run).finally(lease.release);
  },
};

async function runAndReport({ parts, signal }: Call, account: Account, run: Checked<"agent.run">): Promise<TurnReport> {
  const submission = await submissionFor(parts, account, run);
  const { follow } = await submit(parts, submission);
  const asides: Reply[] = [];
  const keepAside = (message: Reply) => void (message.kind === "answer" || asides.push(message));

  let result = await follow(signal, keepAside);
  if (!result && signal.aborted) {
    // Nobody is left to read the answer, so it is not worth paying for.
    await stop(parts, submission.session);
    result = await follow(AbortSignal.timeout(STOP_WITHIN_MS), keepAside);
  }
  return reportOf(result, asides);
}

async function submissionFor(
  parts: Snapshot & Pick<Parts, "store" | "registry">,
  account: Account,
  run: Checked<"agent.run">,
): Promise<Submission> {
  const { sessionId, message: text, thinking = null, model = null } = run;
  if (isBlank(text)) throw new NatterError("The message is empty.", { code: "bad_params" });
  if (text.length > MAX_MESSAGE_CHARS) {
    throw new NatterError(en.session.tooLong(MAX_MESSAGE_CHARS), { code: "bad_params" });
  }

  const conversation = { id: sessionId, kind: "direct" } as const;
  const owner: Recipient = {
    account,
    person: personId(CLI, "local"),
    sender: { id: "local", isOwner: true },
    replyTo: { account: SCRIPTS_ACCOUNT, conversation },
    locale: parts.registry.catalog.choose(parts.config.messages.locale),
  };
  const { session: key } = routeMessage(parts, account, asMessage(owner));
  const session = await loadSession(parts.store, key);

  // What is left out clears an earlier run's choice.
  const { edits } = checkOverrides(parts, { model, think: thinking }, settingsFor(parts, { key }), en);
  const nowMs = parts.store.now();
  const entry = entryFor(owner, session, settingsFor(parts, session).with(edits), {
    text,
    acceptedAtMs: nowMs,
    isOwner: true,
    isAuthorized: true,
    space: null,
    policy: { ...SCRIPT, result: { to: "caller", id: randomUUID() } },
  });
  const changes = [
    ...touchSession(key, nowMs),
    ...(await updateDirectory(parts.store, session, {}, nowMs)),
    ...editOverrides(key, edits),
  ];
  return { session: key, entries: [entry], changes };
}

async function stop(
  { store, queue, broadcast }: Pick<Parts, "store" | "queue" | "broadcast">,
  session: string,
): Promise<void> {
  await store.commit({ changes: [countCancellation(session, "stops")] });
  const { stops, interrupts } = await loadSession(store, session);
  broadcast.publish({ type: "cancel", session, cancellations: { stops, interrupts } });
  await queue.wake(session);
}

function reportOf(result: TurnResult | undefined, asides: readonly Reply[]): TurnReport {
  const { error, ...summary } = summaryOf(result);
  // The notice is in the bot's own language.
  const reason = result?.kind === "failed" ? asides.findLast((aside) => aside.kind === "notice")?.text : undefined;
  const remarks = asides.map(({ text, markdown, code }) => [text, markdown, code].filter(Boolean).join("\n\n"));
  return { ...summary, remarks, error: reason ?? error };
}
