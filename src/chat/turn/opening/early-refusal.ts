import { kindOf, problemBeforeDownload } from "../../../agent/attachments/contents.js";
import { localDate } from "../../../base/time.js";
import { MAX_ATTACHMENTS } from "../../../core/channel/limits.js";
import { TOKENS_PER_IMAGE } from "../../../models/providers/images.js";
import { estimatePrompt, estimateTokens } from "../../../models/providers/tokens.js";
import { hasFiles, type MessageEntry } from "../../../state/sessions/inbox.js";
import { capsOn } from "../../budgets/caps.js";
import { hasPrice } from "../../budgets/estimate.js";
import { estimateCall, predictRefusal } from "../../budgets/precheck.js";
import { OverBudget } from "../../budgets/refusal.js";
import { refuse } from "../../budgets/warning.js";
import { promptFor } from "../model/room.js";
import type { Turn } from "../turn.js";
import { abilitiesOf } from "./attachments.js";

const BYTES_PER_TOKEN = 4;

/**
 * Rejects with `OverBudget`, before anything is fetched or stored, if the budgets have no room for an answer.
 * It looks only where there are files, or the last turn was withdrawn, which spares the usual turn a read.
 */
export async function refuseIfSpent(turn: Turn, messages: readonly MessageEntry[]): Promise<void> {
  const { parts, session } = turn;
  // A withdrawn turn suggests a spent budget, except among turns that give only a conclusion: those are often withdrawn.
  const followsRefusal = session.head.policy.answer === "everything" && session.history.at(-1)?.type === "withdrawn";
  const caps = followsRefusal || messages.some(hasFiles) ? capsOn(parts.config, session.head) : [];
  if (caps.length === 0) return;

  const { scope } = turn.settings;
  if (caps.some(({ unit }) => unit === "usd") && !hasPrice(scope.model)) throw new OverBudget("unpriced_model");

  const date = localDate(parts.store.now(), parts.timeZone);
  const refusalOf = (tokens: number) => predictRefusal(parts, caps, { expected: estimateCall(scope, tokens), date });
  const prompt = promptFor(turn, scope.model);
  const { known, guessed } = estimateAdded(turn, messages);

  let refusal = await refusalOf(turn.promptSize(prompt, scope.model) + known + guessed);
  // A prompt that is too large for the cap may fit after compaction, or if a document has few words. Try the least size.
  if (refusal?.isTooLarge) refusal = await refusalOf(estimatePrompt({ ...prompt, messages: [] }).total + known);
  if (refusal) await refuse(parts, refusal, date);
}

/** The tokens that the messages will add to the prompt. Those of a document can only be guessed, from its size. */
function estimateAdded(turn: Turn, messages: readonly MessageEntry[]): { known: number; guessed: number } {
  const can = abilitiesOf(turn);
  const added = { known: 0, guessed: 0 };
  for (const { text, attachments = [] } of messages) {
    added.known += estimateTokens(text);
    for (const file of attachments.slice(0, MAX_ATTACHMENTS).filter((file) => !problemBeforeDownload(file, can))) {
      const kind = kindOf(file);
      if (kind === "image") added.known += TOKENS_PER_IMAGE;
      else if (kind !== "audio")
        added.guessed += Math.ceil(Math.min(file.sizeBytes ?? 0, can.maxChars) / BYTES_PER_TOKEN);
    }
  }
  return added;
}
