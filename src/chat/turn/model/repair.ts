import { toMessages } from "../../../agent/context/history.js";
import { type HistoryFault, ModelFailure } from "../../../core/provider/failure.js";
import type { ModelReply } from "../../../core/provider/provider.js";
import { estimatePrompt } from "../../../models/providers/tokens.js";
import { notice } from "../../../state/outbox/outbox.js";
import type { Turn } from "../turn.js";
import type { ModelCall } from "./call-model.js";
import { compact, shrink } from "./room.js";

/** What any Anthropic credential may send. */
const STANDARD_WINDOW_TOKENS = 200_000;

/** A summary, and then ever harder trims. Any other remedy is tried once for a model. */
const MAX_OVERFLOW_REMEDIES = 3;

type Fault = HistoryFault | "overflow";

/** The remedy for each fault. It resolves with whether it changed the history. */
const REMEDIES: Record<Fault, (turn: Turn) => Promise<boolean>> = {
  overflow: shrink,

  async long_context(turn) {
    await turn.session.commit({ send: [notice(turn.texts.turn.longContext)] });
    return compact(turn, { keepRecent: false, windowTokens: STANDARD_WINDOW_TOKENS });
  },

  async stale_reasoning({ session, settings }) {
    const { provider } = settings.scope.model;
    const hasAny = toMessages(session.history, provider).some(
      (message) => message.role === "assistant" && (message.replay || message.reasoning),
    );
    if (hasAny) await session.commit({ append: [{ type: "repair", provider }] });
    return hasAny;
  },
};

/** Breaks off a call before it falls back to another model, as the history may be all that is wrong. */
class Mendable extends Error {
  readonly fault: Fault;
  readonly failure: ModelFailure;

  constructor(fault: Fault, failure: ModelFailure) {
    super(fault);
    this.fault = fault;
    this.failure = failure;
  }
}

/** Asks the model, and if the history is what it refuses, mends that and asks again. */
export async function askWithRepairs(turn: Turn, call: Pick<ModelCall, "prompt" | "watch">): Promise<ModelReply> {
  const tried = new Map<string, number>();
  const onFailure = (failure: ModelFailure) => {
    const fault = faultOf(failure);
    if (!fault) return;
    const remedy = `${turn.settings.scope.model.ref} ${fault}`;
    const tries = (tried.get(remedy) ?? 0) + 1;
    tried.set(remedy, tries);
    if (tries <= (fault === "overflow" ? MAX_OVERFLOW_REMEDIES : 1)) throw new Mendable(fault, failure);
  };

  let failed: ModelFailure | undefined;
  for (;;) {
    try {
      return await turn.ask({ ...call, onFailure, failed });
    } catch (error) {
      if (!(error instanceof Mendable)) throw error;
      if (error.fault === "overflow") refuseIfWindowTooSmall(turn, call);
      const isMended = await REMEDIES[error.fault](turn);
      if (!isMended && error.fault === "overflow") throw error.failure;
      failed = isMended ? undefined : error.failure;
    }
  }
}

/** If the instructions and tools alone overflow, no summary and no shorter message can help. */
function refuseIfWindowTooSmall({ settings, parts }: Turn, call: Pick<ModelCall, "prompt">): void {
  const { model } = settings.scope;
  const { system, tools } = estimatePrompt(call.prompt(model));
  if (system + tools < model.contextWindow) return;

  const cause =
    `${model.ref} has a window of ${model.contextWindow} tokens, and the system prompt and tools alone take about ` +
    `${system + tools}. Give it a larger window, or offer it fewer tools.`;
  parts.log.warn(cause);
  throw new ModelFailure("misconfigured", cause);
}

function faultOf({ historyFault, kind }: ModelFailure): Fault | undefined {
  return historyFault ?? (kind === "context_overflow" ? "overflow" : undefined);
}
