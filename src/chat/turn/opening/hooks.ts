import { quoted } from "../../../agent/context/turn-note.js";
import { untilAborted } from "../../../base/abort.js";
import { lazily } from "../../../base/lazily.js";
import { logFault } from "../../../base/logging/logger.js";
import { clipLine } from "../../../base/text.js";
import { contextOf } from "../../access/message-context.js";
import { shownMessages } from "../history-view.js";
import type { Turn } from "../turn.js";

const MAX_TRACE_LINE_LENGTH = 500;

/** Lets each plugin add to the context that is `given`, and write trace lines. One that fails is logged and passed over. */
export async function runHooks(turn: Turn, text: string, given: readonly string[]) {
  const { parts, session, settings, signal, resources } = turn;
  const { agent, model } = settings.scope;
  const context = [...given];
  const trace: string[] = [];

  const earlier = lazily(() => shownMessages(session, model.provider).map(({ text }) => text));
  const isInContext = (wanted: string) => {
    const forms = [wanted, quoted(wanted)].map((form) => parts.secrets.maskKnown(form));
    const shown = [resources.system, ...context, ...earlier()];
    return shown.some((text) => forms.some((form) => text.includes(form)));
  };

  for (const { plugin, hook } of parts.registry.beforeTurn) {
    try {
      const run = () =>
        hook({
          ...contextOf(session.head),
          text,
          signal,
          isInContext,
          agentId: agent.id,
          cause: session.head.policy.cause,
          model: model.ref,
          memory: resources.memory,
          addContext: (more) => void context.push(more),
          trace: (line) => void trace.push(clipLine(parts.secrets.mask(`${plugin}: ${line}`), MAX_TRACE_LINE_LENGTH)),
        });
      await turn.watch.launch(() => untilAborted(signal, run()));
    } catch (error) {
      signal.throwIfAborted();
      logFault(parts.log, error, `running the plugin ${plugin}`);
    }
  }
  return { context: context.map((text) => parts.secrets.maskKnown(text)), trace };
}
