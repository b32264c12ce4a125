import { logFault } from "../../../base/logging/logger.js";
import { SECOND_MS, waitAtMost } from "../../../base/time.js";
import type { TurnEnd } from "../../../core/plugin/plugin.js";
import { spendOf } from "../../../core/provider/usage.js";
import type { Failure } from "../../../state/sessions/results.js";
import { type AssistantEntry, callsIn } from "../../../state/sessions/transcript.js";
import { elapsedSince } from "../../../storage/backend.js";
import { contextOf } from "../../access/message-context.js";
import type { Turn } from "../turn.js";

const HOOKS_LIMIT_MS = 5 * SECOND_MS;

/** Has `close` store a turn's ending, and then tells the plugins. By then the reply is on its way. */
export async function closeAndTellPlugins(
  turn: Turn,
  { last, failure }: { last?: AssistantEntry; failure?: Failure },
  close: () => Promise<void>,
): Promise<void> {
  const { parts, session, settings, checkpoint } = turn;
  const { head } = session;
  const hooks = parts.registry.afterTurn;
  if (hooks.length === 0 || head.kind !== "message") return close();

  const entries = [...session.turnEntries, ...(last ? [last] : [])];
  const end: TurnEnd = {
    ...contextOf(head),
    agentId: settings.scope.agent.id,
    cause: head.policy.cause,
    model: settings.scope.model.ref,
    answer: last?.text,
    failure,
    tools: entries.flatMap((entry) => (entry.type === "assistant" ? entry.toolCalls.map(({ name }) => name) : [])),
    spend: spendOf(callsIn(entries)),
    durationMs: elapsedSince(parts.store, checkpoint.startedAtMs),
  };
  await close();
  turn.watch.end();

  const running = hooks.map(async ({ plugin, hook }) => {
    try {
      await hook(end);
    } catch (error) {
      logFault(parts.log, error, `running the plugin ${plugin}`);
    }
  });
  await waitAtMost(HOOKS_LIMIT_MS, Promise.all(running));
}
