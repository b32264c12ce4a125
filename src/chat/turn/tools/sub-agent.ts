import { refineEstimate, toMessages } from "../../../agent/context/history.js";
import { trimToFit } from "../../../agent/context/trimming.js";
import { sessionsSpawn } from "../../../agent/tools/sessions.js";
import type { PreparedCall, Toolbox, ToolResult } from "../../../agent/tools/toolbox.js";
import { withLinkedSignal } from "../../../base/abort.js";
import { localTime } from "../../../base/time.js";
import type { Model, ToolCall } from "../../../core/provider/provider.js";
import type { Delegate, Question } from "../../../core/tool/context.js";
import { estimatePrompt } from "../../../models/providers/tokens.js";
import type { Reply } from "../../../state/outbox/outbox.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import { think } from "../../directives/builtin.js";
import { toolEndBubbles, toolStartBubbles } from "../../reply/bubbles.js";
import { type ModelStep, repliesIn, runSteps } from "../steps.js";
import type { Turn } from "../turn.js";
import { bubbleStyle } from "./bubble-style.js";
import { guarded, seesGuests } from "./confirmation.js";
import { askAside, sideTurn } from "./side-turn.js";
import { fitToShow, type SharedContext } from "./tool-context.js";

const ROLE =
  "## Your role now\nYou are a sub-agent. The message comes from the assistant that started you, and nobody can " +
  "answer questions. Do the task, then answer with a full report: that is all it will see of your work.";

const ENDED = new Error("The tool call has ended.");

/**
 * Runs a tool that may put a model to work. It does not return or reject before that work has wound up, so a call that
 * /stop cut short is noted in time for the turn's last commit.
 */
export async function runDelegating(
  turn: Turn,
  run: PreparedCall["run"],
  context: SharedContext,
  depth = 0,
): Promise<ToolResult> {
  const ended = new AbortController();
  let latest: Promise<unknown> = Promise.resolve();

  // One at a time, as a session takes one commit at a time.
  const inOrder = <T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>) => {
    const result = latest.then(() => withLinkedSignal([signal, ended.signal], work));
    latest = result.catch(() => {});
    return result;
  };
  const delegate: Delegate = {
    spawn: (task, given) => inOrder(given, (signal) => runSubAgent(turn, task, { ...context, signal }, depth + 1)),
    ask: (question, given) => inOrder(given, (signal) => askOnce(turn, question, signal)),
  };

  try {
    return await run({ ...context, delegate });
  } finally {
    ended.abort(ENDED);
    await latest;
  }
}

async function askOnce(turn: Turn, { system, text, ...choice }: Question, signal: AbortSignal) {
  const side = sideTurn(turn, choice, signal);
  const { entry, ending } = await askAside(side, () => ({ system, tools: [], messages: [{ role: "user", text }] }));
  return { text: entry.text, ending };
}

async function runSubAgent(turn: Turn, task: string, parent: SharedContext, depth: number): Promise<string> {
  // A confirmation covers the call that was shown, and not what a sub-agent goes on to choose.
  const context = (await seesGuests(turn)) ? guarded(turn, parent) : parent;
  const { parts, session, resources } = turn;
  const { maxSpawnDepth, maxPerTurn } = parts.config.agents.defaults.subagents;
  const { subAgents = 0 } = turn.checkpoint;
  if (depth > maxSpawnDepth) throw new Error("Sub-agents may go no deeper. Do this yourself.");
  if (subAgents >= maxPerTurn) throw new Error(`One turn may start ${maxPerTurn} sub-agents. Do the rest yourself.`);
  await session.commit({ progress: { turn: turn.amend({ subAgents: subAgents + 1 }) } });

  const side = sideTurn(turn, {}, context.signal);
  const { agent, model } = side.settings.scope;
  const system = `${resources.system}\n\n${ROLE}`;
  const toolbox = resources.toolbox.without(
    ({ name, elevated, needsApproval, approver }) =>
      Boolean(elevated || needsApproval || approver) || (name === sessionsSpawn.name && depth >= maxSpawnDepth),
  );
  const note = `[${localTime(parts.store.now(), parts.timeZone)} local | ${model.ref} | thinking ${side.settings.get(think)}]`;
  const entries: Entry[] = [{ type: "user", text: task, note, person: context.person }];
  const prompt = ({ provider }: Model) => ({ system, tools: toolbox.specs, messages: toMessages(entries, provider) });

  const end = await runSteps<"step_limit">({
    maxSteps: agent.maxSteps,
    entries: () => entries,
    ask() {
      const inUse = side.settings.scope.model;
      const trim = trimToFit(entries, refineEstimate(estimatePrompt(prompt(inUse)).total, entries, inUse), inUse);
      if (trim) entries.push(trim);
      return askAside(side, prompt);
    },
    keep: (entry) => entries.push(entry),
    async runCall(call) {
      // A turn's history outlasts it, but nobody would ever read the results of a sub-agent's last calls.
      if (repliesIn(entries).length >= agent.maxSteps) return "step_limit";
      entries.push(await runCall(turn, call, { toolbox, context, depth }));
      return "done";
    },
  });
  if (end !== "step_limit") return reportOf(end);

  const said = repliesIn(entries).at(-1)?.text;
  throw new Error(
    `The sub-agent met its limit of ${agent.maxSteps} steps, and may have done part of the task. ${said}`,
  );
}

function reportOf({ entry, ending }: ModelStep): string {
  if (ending === "refusal") throw new Error("The sub-agent's model refused the task.");
  if (ending === "length") return `${entry.text}\n[The report was cut off at the model's output limit.]`;
  return entry.text || "[The sub-agent ended with no report.]";
}

async function runCall(
  turn: Turn,
  call: ToolCall,
  { toolbox, context, depth }: { toolbox: Toolbox; context: SharedContext; depth: number },
): Promise<Entry> {
  const prepared = toolbox.prepare(call, context);
  const label = { ...prepared.label, emoji: `↳ ${prepared.label.emoji}` };
  const show = async (send: Reply[]) => (send.length > 0 ? turn.session.commit({ send }) : undefined);

  await show(toolStartBubbles(label, await bubbleStyle(turn)));
  const result = fitToShow(turn, await runDelegating(turn, prepared.run, context, depth), context);
  await show(toolEndBubbles(label, result, await bubbleStyle(turn)));
  return { type: "tool", callId: call.id, name: call.name, ...result };
}
