import type { Speaker } from "../../agent/attachments/config.js";
import { measureSeconds } from "../../agent/attachments/duration/index.js";
import { retryWhileDiskIsFull } from "../../agent/attachments/retries.js";
import { spokenText, synthesize } from "../../agent/attachments/synthesis.js";
import { billVoice, listedVoicePrice } from "../../agent/attachments/synthesis-price.js";
import { withTimeLimit } from "../../base/abort.js";
import { messageOf, rootCause } from "../../base/errors.js";
import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { notice, type Reply } from "../../state/outbox/outbox.js";
import { OverBudget } from "../budgets/refusal.js";
import { fileReplies, storeFile } from "../outbox/files.js";
import { retryWithinBudget } from "./paid-call.js";
import type { Turn } from "./turn.js";

const TIME_LIMIT_MS = 2 * MINUTE_MS;

/** Sends an answer as a voice note. The chat has its text already, so a failure here costs only a sentence. */
export async function speak(turn: Turn, markdown: string): Promise<void> {
  const { parts, session, texts } = turn;
  await session.commit({ progress: { turn: turn.checkpoint } });

  const limit = { limitMs: TIME_LIMIT_MS, parent: turn.signal, reason: () => new Error("it took too long") };
  const send = await withTimeLimit(limit, (signal) => voiceReplies(turn, markdown, signal)).catch((error: unknown) => {
    turn.signal.throwIfAborted();
    if (error instanceof OverBudget) return [{ ...notice(texts.voice.overBudget), isAboutBudget: true }];
    parts.log.warn(`Could not speak an answer: ${messageOf(rootCause(error))}`);
    return [notice(texts.voice.failed)];
  });
  await session.commit({ send, finish: 1 });
}

async function voiceReplies(turn: Turn, markdown: string, signal: AbortSignal): Promise<Reply[]> {
  const { parts, session, texts } = turn;
  const { replyTo: to, person, locale } = session.head;
  const speaker = parts.config.tools.media.speech;
  const { text, isCut } = await spokenText(parts.secrets.maskKnown(markdown), signal);
  if (!speaker || !/[\p{L}\p{N}]/u.test(text)) return [];
  if (!parts.accounts.find(({ key }) => key === to.account)?.channel.files) return [notice(texts.voice.noFiles)];

  const { bytes, seconds } = await record(turn, speaker, text, signal);
  const note = { name: "answer.ogg", bytes, voice: true, durationMs: seconds && Math.round(seconds * SECOND_MS) };
  const store = () => storeFile(parts, { to, session: session.key, person, signal }, note);
  const file = await retryWhileDiskIsFull({ stateDir: parts.stateDir, log: parts.log, signal }, store);
  return [...fileReplies([file], locale, texts), ...(isCut ? [notice(texts.voice.cut)] : [])];
}

function record(turn: Turn, speaker: Speaker, text: string, signal: AbortSignal) {
  const price = speaker.cost ?? (turn.parts.config.models.pricing.enabled ? listedVoicePrice(speaker) : undefined);
  const estimate = billVoice(text, price).charge;
  return retryWithinBudget(turn, {
    model: `speech/${speaker.model}`,
    estimate,
    // The allowance is counted in tokens of an answer, and speech is all or nothing.
    expected: { wantedTokens: 1, worstCase: () => estimate },
    signal,
    async call() {
      const bytes = await turn.watch.waitFor(() => synthesize(text, speaker, signal));
      return { bytes, seconds: measureSeconds(bytes) };
    },
    bill: (result) => billVoice(text, price, result?.seconds),
  });
}
