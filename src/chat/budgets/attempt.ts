import type { ModelReply, ModelRequest } from "../../core/provider/provider.js";
import { type AttemptResult, attempt } from "../../models/providers/attempt.js";
import { estimateMessages } from "../../models/providers/tokens.js";
import type { Origin } from "../../state/sessions/inbox.js";
import { Bill } from "./bill.js";
import { capsOn } from "./caps.js";
import { mayHaveBeenBilled } from "./cut-off.js";
import { hasPrice } from "./estimate.js";
import { OverBudget } from "./refusal.js";
import type { BudgetParts } from "./warning.js";

interface Caller {
  session: { key: string; head: Origin };
  isAside: boolean;
  /** Asked for only under a budget. */
  estimateInput(): number;
}

/** Calls a model once, within every budget that applies. Rejects with `OverBudget` if they leave no room. */
export async function attemptWithinBudget(
  parts: BudgetParts,
  caller: Caller,
  request: ModelRequest,
): Promise<AttemptResult> {
  const caps = capsOn(parts.config, caller.session.head);
  if (caps.length === 0) return attempt(request);

  const { model, host } = request;
  if (caps.some(({ unit }) => unit === "usd") && !hasPrice(model)) throw new OverBudget("unpriced_model");

  const bill = new Bill(parts, caller, request);
  const maxTokens = await bill.open(caller.estimateInput());

  let hasOutput = false;
  const running = attempt({
    ...request,
    params: { ...request.params, maxTokens },
    // A program makes calls of its own on the way to its reply.
    host: host && {
      ...host,
      noteUsage(usage) {
        bill.add(usage);
        host.noteUsage(usage);
      },
      reserveNextCall: (resultTokens) => bill.reserveNextCall(resultTokens),
    },
    onDelta(delta) {
      hasOutput ||= Boolean(delta.text || delta.reasoning);
      request.onDelta(delta);
    },
  });
  const outcome = await running.catch((error): AttemptResult => ({ error, mayBeBilled: false }));

  if (!("reply" in outcome)) {
    const mayBeBilled = mayHaveBeenBilled(outcome, { hasOutput });
    await bill.close(mayBeBilled ? Infinity : undefined);
    return { ...outcome, mayBeBilled };
  }

  const { reply } = outcome;
  if (reply.usage) bill.add(reply.usage);
  await bill.close(reply.usage ? undefined : lengthOf(reply));
  return outcome;
}

function lengthOf({ text, reasoning, toolCalls }: ModelReply): number {
  return estimateMessages([{ role: "assistant", text: reasoning + text, toolCalls }]);
}
