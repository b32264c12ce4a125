import { capsOn, payersOf } from "../budgets/caps.js";
import { foreseeRefusal } from "../budgets/foresee.js";
import { chargeMeters } from "../budgets/meters.js";
import { refuse } from "../budgets/warning.js";
import type { Attachment } from "../channel/messages.js";
import { localDate } from "../runtime/time.js";
import { promptFor } from "./room.js";
import type { Turn } from "./turn.js";

/** Makes a minute of a typical voice note about 2,000 tokens. */
const BYTES_PER_TOKEN = 100;
const TYPICAL_BYTES = 200_000;

/**
 * Rejects with `OverBudget` if the model could not be asked about the voice note anyway. Otherwise it counts the note
 * against caps in tokens, as one with no words in it never reaches a model and could be sent without end.
 */
export async function admitVoiceNote(turn: Turn, { sizeBytes }: Attachment): Promise<void> {
  const { parts, session } = turn;
  const caps = capsOn(parts.config, session.head);
  if (caps.length === 0) return;

  const { model } = turn.settings.scope;
  const date = localDate(Date.now(), parts.timeZone);
  const tokens = Math.ceil((sizeBytes || TYPICAL_BYTES) / BYTES_PER_TOKEN);
  const inputTokens = turn.promptSize(promptFor(turn, model), model) + tokens;

  const refusal = await foreseeRefusal(parts, caps, { model, inputTokens, date });
  if (refusal) return refuse(parts, refusal, date);
  await parts.store.commit({ changes: chargeMeters(payersOf(session.head), date, { tokens, usd: 0, estimates: 1 }) });
}
