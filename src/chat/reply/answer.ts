import { readControlTokens, withoutControlTokensSoFar } from "../../agent/context/control-tokens.js";
import type { Texts } from "../../base/texts/catalog.js";
import { notice, type Reply } from "../../state/outbox/outbox.js";
import { traceLines } from "./footer.js";
import type { separateReasoningSoFar } from "./reasoning-tags.js";

export interface TurnOutput {
  /** The id of the message being answered. */
  messageId: string;
  /** What the model wrote at each step. */
  texts: string[];
  /** Empty unless it is to be shown, as are `footer` and `trace`. */
  reasoning: string;
  footer: string | undefined;
  trace: readonly string[];
  /** Why the answer is missing or incomplete. */
  remark: string | undefined;
  isAboutBudget?: boolean;
  endedBy?: Reply["endedBy"];
}

/** The messages that end a turn, in the order they are sent. */
export function closingReplies(output: TurnOutput, texts: Texts): Reply[] {
  const answer = answerWith(output.texts, output);
  const isSilent = answer.length === 0 && !output.remark;
  if (isSilent) return [];

  const replies: Reply[] = [];
  if (output.reasoning) replies.push({ kind: "thinking", markdown: thinkingMarkdown(output.reasoning, texts) });
  replies.push(...answer);
  const { remark, endedBy, isAboutBudget } = output;
  if (remark) replies.push({ ...notice(remark), endedBy, isAboutBudget });
  if (output.trace.length > 0) replies.push({ kind: "trace", text: traceLines(output.trace).join("\n") });
  return replies;
}

/** What the model wrote at some steps, as one message, or as none if it chose silence. */
export function answerWith(
  said: readonly string[],
  { messageId, footer }: { messageId: string; footer?: string },
): Reply[] {
  const parts = said.map(readControlTokens);
  const markdown = parts.flatMap(({ text }) => text || []).join("\n\n");
  const target = parts.find(({ replyTo }) => replyTo)?.replyTo;
  const replyToId = target === "current" ? messageId : target?.id;
  return markdown ? [{ kind: "answer", markdown, footer, replyToId }] : [];
}

/** What may be shown of an unfinished reply. From a model that omits the opening tag, it is reasoning until one closes. */
export function answerSoFar(
  { answer, reasoning, hadOrphanClose }: ReturnType<typeof separateReasoningSoFar>,
  omitsOpeningTag: boolean,
): string {
  const mayBeReasoning = omitsOpeningTag && !hadOrphanClose && reasoning === "";
  return mayBeReasoning ? "" : withoutControlTokensSoFar(answer);
}

/** The answer so far, and under it what a tool is doing. Entities keep that line from being read as Markdown. */
export function withToolLine(said: readonly string[], line: string): string {
  const literal = line.replace(/[!-/:-@[-`{-~]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return [...said.flatMap((text) => readControlTokens(text).text || []), literal].join("\n\n");
}

export function thinkingMarkdown(reasoning: string, texts: Texts): string {
  return `**${texts.turn.thinking}**\n\n${reasoning.trim().replace(/^/gm, "> ")}`;
}
