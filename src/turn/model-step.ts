import { isNearlyFull } from "../context/compaction.js";
import { estimatePrompt } from "../context/estimate.js";
import type { Model, ModelReply, Prompt } from "../providers/provider.js";
import { separateReasoning } from "../reply/reasoning-tags.js";
import { shownMessages } from "../schedule/history-view.js";
import type { Entry } from "../sessions/transcript.js";
import { recordCall } from "../usage/usage.js";
import { askMending, compact } from "./mend.js";
import type { Turn } from "./turn.js";

export type AssistantEntry = Extract<Entry, { type: "assistant" }>;

/** Gets the model's next reply, first making room in the window if there is none. The caller stores it. */
export async function askModel(turn: Turn): Promise<{ entry: AssistantEntry; ending: ModelReply["ending"] }> {
  const reply = await askWithRoom(turn);
  const { model } = turn.settings.scope;

  // A call that was cut off in mid-argument must not run.
  const toolCalls = reply.ending === "complete" ? reply.toolCalls : [];
  const hasSpoken = turn.session.turnEntries.some((entry) => entry.type === "assistant" && entry.text !== "");
  const separated = separateReasoning(reply.text, { isLast: toolCalls.length === 0 && !hasSpoken });
  if (separated.hadOrphanClose) await turn.live.rememberOrphanClose(model.ref);

  const reasoning = [reply.reasoning, separated.reasoning].filter(Boolean).join("\n\n");
  const entry: AssistantEntry = {
    type: "assistant",
    text: separated.answer,
    reasoning,
    toolCalls,
    replay: reply.ending === "complete" ? reply.replay : undefined,
    ...recordCall(model, reply.usage),
  };
  return { entry, ending: reply.ending };
}

async function askWithRoom(turn: Turn): Promise<ModelReply> {
  const { session, surroundings, live } = turn;
  const prompt = ({ provider }: Model): Prompt => ({
    system: surroundings.system,
    tools: surroundings.toolbox.specs,
    messages: shownMessages(session, provider),
  });

  const { model } = turn.settings.scope;
  const tokens = Math.max(session.progress.contextTokens ?? 0, estimatePrompt(prompt(model)).total);
  if (isNearlyFull(tokens, model)) await compact(turn, { keepRecent: true, minTokens: model.contextWindow / 10 });

  return askMending(turn, { prompt, watch: ({ ref }) => live.watch(ref) });
}
