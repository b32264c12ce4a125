import { charsWithinShare } from "../context/trimming.js";
import { verbose } from "../directives/builtin.js";
import type { ToolCall } from "../providers/provider.js";
import { type BubbleStyle, toolEndBubbles, toolStartBubbles } from "../reply/bubbles.js";
import { jobsOf } from "../schedule/jobs.js";
import { loadSession } from "../sessions/session.js";
import { limitResult, resultLimit, type ToolResult } from "../tools/toolbox.js";
import type { Turn } from "./turn.js";

const OUTCOME_UNKNOWN: ToolResult = {
  text: "The bot restarted while this call was running, so its outcome is unknown. Check before you repeat it.",
  failed: true,
};

/** The first call of the model's latest reply that has no result yet. */
export function nextToolCall({ session }: Turn): ToolCall | undefined {
  const entries = session.turnEntries;
  const asked = entries.findLastIndex(({ type }) => type === "assistant");
  const reply = entries[asked];
  const answered = entries.slice(asked + 1).filter(({ type }) => type === "tool").length;
  return reply?.type === "assistant" ? reply.toolCalls[answered] : undefined;
}

/** Marks the call as started before running it, so that a crash cannot make it run twice. */
export async function runToolCall(turn: Turn, call: ToolCall): Promise<void> {
  const { parts, session, signal, surroundings } = turn;
  const { agent, model } = turn.settings.scope;
  const { label, repeatable, run } = surroundings.toolbox.prepare(call);
  const maxResultChars = resultLimit(model.contextWindow, agent.toolResultMaxChars);

  const wasRunning = turn.checkpoint.runningTool === true;
  if (!wasRunning) {
    const send = toolStartBubbles(label, await bubbleStyle(turn));
    await session.commit({ send, progress: { turn: turn.amend({ runningTool: true }) } });
  }

  const jobs = jobsOf(parts, session.head);
  const { space, memory } = surroundings;
  const context = { signal, maxResultChars, jobs, person: session.head.person, space, memory };
  const result = wasRunning && !repeatable ? OUTCOME_UNKNOWN : await run(context);
  const masked = parts.secrets.maskKnown(result.text);
  const text = limitResult(masked, Math.min(maxResultChars, charsWithinShare(masked, model)));

  await session.commit({
    append: [{ type: "tool", callId: call.id, name: call.name, text, failed: result.failed }],
    send: toolEndBubbles(label, { ...result, text }, await bubbleStyle(turn)),
    progress: { turn: turn.advance() },
  });
}

/** Read afresh for each bubble: a `/verbose` sent since the message governs, even over one inside it. */
export async function bubbleStyle({ parts, session, settings, texts }: Turn): Promise<BubbleStyle> {
  const { name } = verbose;
  const now = await loadSession(parts.store, session.key);
  const hasChanged = now.revisions[name] !== session.head.revisions[name];

  return {
    verbose: (hasChanged ? settings.with({ [name]: now.overrides[name] ?? null }) : settings).get(verbose),
    detail: settings.scope.agent.toolProgressDetail,
    mask: (text) => parts.secrets.mask(text),
    texts,
  };
}
