import { clipLine } from "../../../base/text.js";
import { SECOND_MS } from "../../../base/time.js";
import { isOn, senderIdOf } from "../../../core/channel/account.js";
import type { Mentioned, ToolContext } from "../../../core/tool/tool.js";
import { addToOutbox, type Reply } from "../../../state/outbox/outbox.js";
import { withToolLine } from "../../reply/answer.js";
import { reachesChat } from "../../results.js";
import { unsentTexts } from "../closing/words.js";
import { needsReview } from "../review.js";
import { nextToolCall } from "../steps.js";
import type { Turn } from "../turn.js";

const MAX_PROGRESS_LENGTH = 200;
const PROGRESS_BUBBLE_EVERY_MS = 10 * SECOND_MS;
const MAX_MENTIONED = 20;
const MAX_MENTIONS_IN_CALL = 5;
const MAX_NAME_LENGTH = 64;

/** Shows a line under the answer so far, in the turn's draft. Text that a plugin has yet to review is left out. */
export function showToolLine({ parts, session, live }: Turn, line: () => string): void {
  live.showTool(() => {
    const said = needsReview(parts) ? [] : unsentTexts(session, undefined);
    return withToolLine(said, line());
  });
}

/** What the running tool call can say to the chat by itself. A tool that outlives its call can say nothing. */
export function toolMessages(turn: Turn): Pick<ToolContext, "progress" | "mention"> {
  const { parts, session, signal, live } = turn;
  const { head } = session;
  const call = nextToolCall(session.turnEntries);
  const isRunning = () => !signal.aborted && turn.checkpoint.runningTool && nextToolCall(session.turnEntries) === call;
  let nextBubbleAtMs = 0;
  let mentions = 0;

  return {
    progress(text) {
      if (!isRunning() || head.overheard || head.policy.progress === "none") return;
      const line = `⏳ ${clipLine(parts.secrets.mask(text), MAX_PROGRESS_LENGTH)}`;
      if (live.showsTools) return showToolLine(turn, () => line);

      if (performance.now() < nextBubbleAtMs) return;
      nextBubbleAtMs = performance.now() + PROGRESS_BUBBLE_EVERY_MS;
      // If this commit fails, so does the one that stores the tool's result, and the turn learns of it there.
      session.commit({ send: [{ kind: "tool", text: line }] }).catch(() => {});
    },

    async mention(people, text) {
      if (!isRunning()) throw new Error("The tool call has ended.");
      if (mentions >= MAX_MENTIONS_IN_CALL) throw new Error(`One call may mention ${MAX_MENTIONS_IN_CALL} times.`);
      const send = [mentioning([people].flat(), parts.secrets.maskKnown(text), head.channelId)];
      mentions += 1;
      if (head.policy.progress !== "none") return session.commit({ send });

      // A turn that shows no progress sends nothing before its end, but whoever is called on must not depend on that.
      if (!reachesChat(head.policy)) return;
      await session.commit({ changes: addToOutbox(head.replyTo, send, parts.store.now(), head.person) });
      parts.broadcast.publish({ type: "outbox", to: head.replyTo });
    },
  };
}

/** A message that starts with people's names. Somebody who is on another channel is named, and not pinged. */
function mentioning(people: readonly Mentioned[], text: string, channelId: string): Reply {
  if (people.length > MAX_MENTIONED) throw new Error(`One message may mention ${MAX_MENTIONED} people.`);
  const mentions: NonNullable<Reply["mentions"]> = [];
  let names = "";
  for (const { person, name } of people) {
    if (!/^[^:]+:./.test(person)) throw new Error(`Name a person to mention with their channel, as ${channelId}:123.`);
    const start = names.length;
    names += clipLine(name ?? "", MAX_NAME_LENGTH) || senderIdOf(channelId, person);
    if (isOn(channelId, person)) mentions.push({ id: senderIdOf(channelId, person), start, end: names.length });
    names += " ";
  }
  return { kind: "notice", text: names + text, mentions };
}
