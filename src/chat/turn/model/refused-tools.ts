// One tool whose schema a provider refuses fails the whole request, and the error seldom names it. So the tools are tried
// in halves, with a message that is nobody's, and those at fault are left out for that model.

import type { Logger } from "../../../base/logging/logger.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import type { Model, ModelRequest, ToolSpec } from "../../../core/provider/provider.js";
import { fitLevel } from "../../../core/provider/thinking.js";
import type { AttemptResult } from "../../../models/providers/attempt.js";
import { takesNoTools } from "../../../models/providers/local-server.js";

/** The least that every API takes. */
const TRIAL_TOKENS = 16;

/** A tool that changes has a new spec, and so gets another chance. */
const refusedBy = new WeakMap<Model, WeakSet<ToolSpec>>();
/** Tools that were refused together but not apart. Another search would only be paid for again. */
const searchedInVain = new WeakMap<Model, ToolSpec[]>();

interface Trials {
  attempt(request: ModelRequest): Promise<AttemptResult>;
  log: Logger;
}

/** Those of these tools that the model is sent. */
export function toolsFor(model: Model, tools: ToolSpec[]): ToolSpec[] {
  if (model.takesTools === false) return [];
  const refused = refusedBy.get(model);
  return refused ? tools.filter((tool) => !refused.has(tool)) : tools;
}

/** For a request that failed over its tools. Resolves with whether any is now left out, so that it is worth repeating. */
export async function leaveOutRefusedTools(request: ModelRequest, { attempt, log }: Trials): Promise<boolean> {
  const { model, tools } = request;
  const searched = searchedInVain.get(model) ?? [];
  if (tools.every((tool) => searched.includes(tool))) return false;

  let isConclusive = true;
  async function refusalOf(tools: ToolSpec[]): Promise<ModelFailure | undefined> {
    const result = await attempt(trialOf(request, tools));
    if ("reply" in result) return undefined;
    const { error } = result;
    if (!(error instanceof ModelFailure)) throw error;
    if (error.toolFault) return error;
    isConclusive = false;
    return undefined;
  }

  const refused = refusedBy.get(model) ?? new WeakSet();
  refusedBy.set(model, refused);
  async function search(suspects: ToolSpec[]): Promise<void> {
    const refusal = await refusalOf(suspects);
    const [first, second] = suspects;
    if (!refusal || !first) return;

    if (refusal.toolFault === "unsupported") {
      if (model.takesTools !== false) log.warn(`${takesNoTools(model)} The server said: ${refusal.message}`);
      model.takesTools = false;
    } else if (second) {
      const half = Math.ceil(suspects.length / 2);
      await search(suspects.slice(0, half));
      await search(suspects.slice(half));
    } else if (!refused.has(first)) {
      refused.add(first);
      log.warn(`${model.ref} refuses the tool ${first.name}, which is left out for it: ${refusal.message}`);
    }
  }

  // The first trial has every tool, which shows that the fault is theirs, and not that of something a person wrote.
  await search(tools);
  const isMended = toolsFor(model, tools).length < tools.length;
  if (!isMended && isConclusive) searchedInVain.set(model, tools);
  return isMended;
}

function trialOf(request: ModelRequest, tools: ToolSpec[]): ModelRequest {
  return {
    ...request,
    system: "Answer in one word.",
    messages: [{ role: "user", text: "Hello." }],
    tools,
    params: { ...request.params, maxTokens: TRIAL_TOKENS, cacheRetention: "none" },
    thinking: fitLevel("off", request.model.thinking.levels),
    onDelta() {},
  };
}
