import { readControlTokens, readHeartbeatAnswer } from "../agent/context/control-tokens.js";
import type { BotEvent } from "../state/events.js";
import type { Reply } from "../state/outbox/outbox.js";
import { addToInbox, type InboxEntry } from "../state/sessions/inbox.js";
import type { Destination, Policy } from "../state/sessions/policy.js";
import { postEntry } from "../state/sessions/posts.js";
import { saveResult, type TurnResult } from "../state/sessions/results.js";
import type { Change } from "../storage/backend.js";
import { fileReplies } from "./outbox/files.js";
import { settleRun } from "./schedule/outcome.js";
import type { Parts } from "./services.js";

/** What it takes to hand a result over. The turn stores it in its last commit, so a result arrives exactly once. */
export interface Delivery {
  changes: Change[];
  /** If set, these are sent in place of the turn's own closing messages. */
  send?: Reply[];
  /** To be broadcast after the commit. */
  events?: BotEvent[];
}

/** Takes a turn's result to where its policy says. */
export async function deliveryOf(
  parts: Pick<Parts, "store" | "registry" | "queue">,
  { key: session, head: entry }: { key: string; head: InboxEntry },
  destination: Destination,
  result: TurnResult,
): Promise<Delivery> {
  switch (destination.to) {
    case "caller": {
      // The chat did not ask, and could do nothing about a failure. The caller learns of it from the result.
      const send = result.kind === "failed" && entry.policy.sendsToChat ? filesOf(parts, entry, result) : undefined;
      return { changes: [saveResult(session, destination.id, result)], send };
    }
    case "hook":
      return result.kind === "failed" ? postInstead(parts, session, entry, destination, result) : { changes: [] };
    case "schedule":
      return settleRun(parts, entry, destination.run, result);
  }
}

const beatOf = (destination?: Destination) => (destination?.to === "schedule" ? destination.run.beat : undefined);

/** The model's replies as one answer, without control tokens. It is empty if they come to silence at this destination. */
export function answerFor(destination: Destination | undefined, texts: readonly string[]): string {
  const beat = beatOf(destination);
  if (beat) return readHeartbeatAnswer(texts.join("\n\n"), beat.ackMaxChars);
  return texts.flatMap((text) => readControlTokens(text).text || []).join("\n\n");
}

/** Whether a turn may post in its chat at all. A heartbeat can be set to deliver nothing. */
export function reachesChat({ sendsToChat, result }: Policy): boolean {
  return sendsToChat && (beatOf(result)?.delivers ?? true);
}

/** A turn that fails still sends what its tools had attached. */
function filesOf({ registry }: Pick<Parts, "registry">, { locale }: InboxEntry, { files = [] }: TurnResult): Reply[] {
  return fileReplies(files, locale, registry.catalog.texts(locale));
}

/** Posts a hook's body in place of the answer that its run failed to give. */
async function postInstead(
  { registry, queue }: Pick<Parts, "registry" | "queue">,
  session: string,
  entry: InboxEntry,
  { name, body }: Extract<Destination, { to: "hook" }>,
  result: Extract<TurnResult, { kind: "failed" }>,
): Promise<Delivery> {
  const texts = registry.catalog.texts(entry.locale);
  const text = `${texts.hookFailed(name)}\n${texts.failure[result.reason]}`;
  // The drain that is running has not seen the new entry. This has it look again once it ends.
  await queue.wake(session);
  return {
    changes: addToInbox(session, [postEntry(entry, `${text}\n${body}`)]),
    send: [...filesOf({ registry }, entry, result), { kind: "notice", text, code: body || undefined }],
  };
}
