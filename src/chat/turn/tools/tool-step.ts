import type { ToolLabel, ToolResult } from "../../../agent/tools/toolbox.js";
import type { ToolCall } from "../../../core/provider/provider.js";
import type { Reply } from "../../../state/outbox/outbox.js";
import type { Verdict } from "../../../state/sessions/approval.js";
import { isOwnersDirectChat } from "../../../state/sessions/inbox.js";
import type { Entry } from "../../../state/sessions/transcript.js";
import { elapsedSince } from "../../../storage/backend.js";
import { contextOf } from "../../access/message-context.js";
import { type BubbleStyle, toolEndBubbles, toolLine, toolStartBubbles } from "../../reply/bubbles.js";
import { needsReview } from "../review.js";
import { nextToolCall } from "../steps.js";
import type { Turn } from "../turn.js";
import { Attached, releaseFiles } from "./attached.js";
import { bubbleStyle } from "./bubble-style.js";
import { guarded } from "./confirmation.js";
import { park } from "./park.js";
import { permissionFor, permissionOfLostCall } from "./permission.js";
import { runDelegating } from "./sub-agent.js";
import { fitToShow, toolContext } from "./tool-context.js";
import { showToolLine } from "./tool-messages.js";

type CallResult = ToolResult & { notRun?: true; verdicts?: Verdict[] };

const OUTCOME_UNKNOWN: ToolResult = {
  text: "The bot restarted while this call was running, so its outcome is unknown. Check before you repeat it.",
  failed: true,
};

/** After this many, the call is given up. The message is not set aside, as kills from outside could be the cause. */
const MAX_DEATHS_IN_TOOL = 5;

const GIVEN_UP: ToolResult = {
  text: "The bot went down several times while this tool was running, with unknown outcome. It will not run again in this turn.",
  failed: true,
};

const NOBODY_TO_ASK = "Not run: this call needs approval, and nobody who could give it to this sender can be reached.";

const NOT_RUN = {
  denied: (who: string) => `Not run: ${who} denied it. Do not try to get the same done in another way.`,
  expired: (who: string) => `Not run: ${who} did not answer the request for approval in time.`,
  switched_off: () => "Not run: the owner has switched this tool off.",
};

/** For a turn that is being resumed. */
export function noteDeathInTool(turn: Turn): void {
  const { attempts, runningTool, diedInTools = [] } = turn.checkpoint;
  const call = attempts > 1 && runningTool ? nextToolCall(turn.session.turnEntries) : undefined;
  if (call) turn.amend({ diedInTools: [...diedInTools, call.name] });
}

/**
 * Marks the call as started before running it, so that a crash cannot make it run twice.
 * Unless it resolves with `done`, the turn cannot go on: it now waits for approval, or has waited in vain.
 */
export async function runToolCall(turn: Turn, call: ToolCall): Promise<"done" | "parked" | "expired"> {
  const { session, resources } = turn;
  const prepared = resources.toolbox.prepare(call, contextOf(session.head));
  const { label, repeatable, run } = prepared;
  const wasRunning = turn.checkpoint.runningTool === true;
  const finish = (result: CallResult, bubbles?: Reply[]) => storeResult(turn, call, result, bubbles);

  const deaths = turn.checkpoint.diedInTools?.filter((name) => name === call.name).length ?? 0;
  if (deaths >= MAX_DEATHS_IN_TOOL) {
    await finish(GIVEN_UP);
    return "done";
  }

  const isLost = wasRunning && !repeatable;
  const permission = isLost ? await permissionOfLostCall(turn) : await permissionFor(turn, call.name, prepared);
  const { approval, startedAtMs } = turn.checkpoint;
  // The approver's time is not the turn's.
  if (approval && !wasRunning) {
    turn.amend({ startedAtMs: startedAtMs + elapsedSince(turn.parts.store, approval.askedAtMs) });
  }

  if (permission.kind === "ask") {
    if (turn.checkpoint.files) await session.commit(releaseFiles(turn));
    if (await park(turn, call.name, prepared, permission)) return "parked";
    await finish({ text: NOBODY_TO_ASK, failed: true, notRun: true });
    return "done";
  }
  const { verdicts } = permission;
  if (permission.kind !== "run") {
    const text = NOT_RUN[permission.kind](
      approval?.people ? (approval.askedIn ? "the approver" : "the sender") : "the owner",
    );
    await finish({ text, failed: true, notRun: true, verdicts });
    return permission.kind === "expired" ? "expired" : "done";
  }

  if (!wasRunning) {
    const style = await bubbleStyle(turn);
    const send = toolStartBubbles(label, style);
    await session.commit({ send, progress: { turn: turn.amend({ runningTool: true }) } });
    if (send.length === 0) showInDraft(turn, label, style);
  }

  const attached = new Attached(turn);
  const whole = toolContext(turn, attached.attach);
  const context = permission.isGuarded ? guarded(turn, whole, call.name) : whole;
  const start = () => runDelegating(turn, (given) => run(given, permission), context);
  const result = isLost ? OUTCOME_UNKNOWN : await turn.watch.launch(start);
  turn.live.pause();
  const unsent = (await attached.end()).filter((line) => !result.text.includes(line));
  const shown = fitToShow(turn, { ...result, text: [...new Set(unsent), result.text].join("\n") }, context);
  await finish({ ...shown, verdicts }, toolEndBubbles(label, shown, await bubbleStyle(turn)));
  return "done";
}

/** Files wait for the last call of the model's reply, so that those of several calls can make one album. */
function storeResult(
  turn: Turn,
  call: ToolCall,
  { text, failed, images, notRun, verdicts }: CallResult,
  bubbles: Reply[] = [],
) {
  const entry: Entry = { type: "tool", callId: call.id, name: call.name, text, failed, images, notRun, verdicts };
  const checkpoint = turn.advance({ approval: undefined });
  const isHeld = !checkpoint.files || nextToolCall([...turn.session.turnEntries, entry]);
  const { send, progress } = isHeld ? { send: [], progress: { turn: checkpoint } } : releaseFiles(turn);
  return turn.session.commit({ append: [entry], send: [...bubbles, ...send], progress });
}

/** Without `/verbose`, only an owner is shown what a tool was given. Anyone else sees its name, as for a failure. */
function showInDraft(turn: Turn, label: ToolLabel, style: BubbleStyle): void {
  const { head } = turn.session;
  const showsInput = isOwnersDirectChat(head, head.replyTo.conversation) && !needsReview(turn.parts);
  const shown = showsInput ? label : { ...label, summary: "", raw: "" };
  showToolLine(turn, () => toolLine(shown, style));
}
