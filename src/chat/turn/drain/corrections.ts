import { lastExchange } from "../../../agent/context/exchange.js";
import { clipLine } from "../../../base/text.js";
import { runtimeOf } from "../../../models/providers/runtimes/routing.js";
import { notice } from "../../../state/outbox/outbox.js";
import { isUnread, leaveUnread } from "../../../state/sessions/history.js";
import { recentEntries } from "../../../state/sessions/look-back.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import type { Parts } from "../../services.js";
import type { FencedSession } from "../fenced-session.js";
import { hideEntries } from "../hide.js";
import { nextToolCall } from "../steps.js";

// The inbox entries that take something out of the model's view.

const MAX_EXCERPT_LENGTH = 60;

export async function hideMessages(
  { store }: Pick<Parts, "store">,
  session: FencedSession,
  messageIds: readonly string[],
): Promise<void> {
  const positions: number[] = [];
  const heard: { id: string; position: number }[] = [];
  for await (const { position, entry, isHidden } of messageIds.length > 0 ? recentEntries(store, session) : []) {
    if (entry.type !== "user") continue;
    if (!isHidden && entry.messageIds?.some((id) => messageIds.includes(id))) positions.push(position);
    const brought = [...(entry.heard ?? []).map(({ id }) => id), entry.quoteId, entry.borrowed?.id];
    for (const id of messageIds) if (brought.includes(id)) heard.push({ id, position });
  }
  await session.commit({ ...(await hideEntries(store, session, positions, heard)), finish: 1 });
}

export async function undoExchange(
  { store, registry, config }: Pick<Parts, "store" | "registry" | "config">,
  session: FencedSession,
): Promise<void> {
  const texts = registry.catalog.texts(session.head.locale);
  const exchange = await lastExchange(store, session, session.head.person);
  if (!exchange) return session.commit({ send: [notice(texts.session.nothingToUndo)], finish: 1 });

  const tools = toolsThatRan(config, exchange.entries);
  const lines = [
    texts.session.undone(clipLine(exchange.opening.text, MAX_EXCERPT_LENGTH) || "📎"),
    ...(tools.length > 0 ? [texts.session.toolsRan(texts.list(tools))] : []),
  ];
  const hiding = await hideEntries(store, session, exchange.positions);

  // Taking back refused messages one by one must not leave later turns an entry to read for each.
  const { progress, end } = session;
  const wasUnread = exchange.positions.every((position) => isUnread(progress, position));
  const unread = wasUnread ? leaveUnread(progress, [end, end + 1]) : progress.unread;

  const send = [notice(lines.join("\n"))];
  await session.commit({ ...hiding, progress: { ...hiding.progress, unread }, send, finish: 1 });
}

/** A call that failed or was cut short may still have acted. An installed program's tools are known only by its name. */
function toolsThatRan(config: Parts["config"], entries: readonly Entry[]): string[] {
  const finished = entries.flatMap((entry) => (entry.type === "tool" && !entry.notRun ? entry.name : []));
  const last = entries.findLast(({ type }) => type === "assistant" || type === "tool");
  const cutShort = last?.type === "tool" && last.notRun ? undefined : nextToolCall(entries);
  const runtimes = entries.flatMap((entry) => (entry.type === "assistant" ? runtimeOf(config, entry.model) : []));
  const programs = runtimes.filter((runtime) => runtime !== "embedded");
  return [...new Set([...finished, ...(cutShort ? [cutShort.name] : []), ...programs])];
}
