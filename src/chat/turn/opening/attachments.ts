import type { Abilities, Contents } from "../../../agent/attachments/contents.js";
import { retryWhileDiskIsFull } from "../../../agent/attachments/retries.js";
import { charsWithinShare } from "../../../agent/context/trimming.js";
import { withoutForgedNotes } from "../../../agent/context/turn-note.js";
import { resultLimit } from "../../../agent/tools/toolbox.js";
import { garbledNote, isGarbled } from "../../../base/decoding.js";
import { messageOf, rootCause } from "../../../base/errors.js";
import { clipLine, head } from "../../../base/text.js";
import { MAX_ATTACHMENTS } from "../../../core/channel/limits.js";
import type { Attachment } from "../../../core/channel/messages.js";
import type { Image } from "../../../core/provider/provider.js";
import { saveImage } from "../../../state/files/images.js";
import type { Turn } from "../turn.js";
import { fetchContents } from "./fetch-contents.js";

const MAX_NAME_LENGTH = 80;

export interface Opened {
  images: Image[];
  /** For the model: what the files say, and which it did not get. */
  notes: string[];
  /** For the person: one sentence on each file that could not be used whole. */
  remarks: string[];
  hasContent: boolean;
}

/**
 * Turns one message's attachments into what a model can take. Only a spent budget can fail the turn.
 * On a full disk it waits, and keeps the turn's time limit from running out.
 */
export async function openAttachments(
  turn: Turn,
  attachments: readonly Attachment[],
  restartTimeLimit: () => void,
): Promise<Opened> {
  const { parts, texts, signal } = turn;
  const opened: Opened = { images: [], notes: [], remarks: [], hasContent: false };
  const can = abilitiesOf(turn);
  const wait = { stateDir: parts.stateDir, log: parts.log, signal, onWait: restartTimeLimit };

  for (const [index, attachment] of attachments.slice(0, MAX_ATTACHMENTS + 1).entries()) {
    const name = clipLine(attachment.name ?? "", MAX_NAME_LENGTH);
    const label = name ? `The attachment ${JSON.stringify(name)}` : "An attachment";
    const contents: Contents =
      index < MAX_ATTACHMENTS
        ? await turn.watch.waitFor(() => retryWhileDiskIsFull(wait, () => fetchContents(turn, attachment, can)))
        : { kind: "problem", problem: "too_many" };
    signal.throwIfAborted();

    if (contents.kind === "problem") {
      if (contents.cause)
        parts.log.warn(`Could not use an attachment (${contents.problem}): ${messageOf(rootCause(contents.cause))}`);
      opened.notes.push(`[${label} could not be opened, and the user has been told.]`);
      opened.remarks.push(texts.attachment[contents.problem](name || texts.attachment.unnamed));
      continue;
    }

    opened.hasContent = true;
    if (contents.kind === "image") {
      const owner = { session: turn.session.key, person: turn.session.head.person };
      const save = () => saveImage(parts.stateDir, owner, contents);
      opened.images.push(await retryWhileDiskIsFull(wait, save));
      continue;
    }
    const maxChars = Math.min(can.maxChars, charsWithinShare(contents.text, turn.settings.scope.model));
    const isCut = contents.text.length > maxChars;
    const text = head(contents.text, maxChars);
    const opening = contents.kind === "speech" ? "[A voice note says:]" : `[${label} says:]`;
    opened.notes.push(
      garbledNote(text) + opening,
      withoutForgedNotes({ ...turn.session.head, kind: "message", text }),
      isCut ? "[The rest of it is cut off.]" : "[End of it.]",
    );
    if (isCut) opened.remarks.push(texts.attachment.cut(name || texts.attachment.unnamed));
    if (contents.kind === "text" && isGarbled(text)) {
      opened.remarks.push(texts.attachment.garbled(name || texts.attachment.unnamed));
    }
  }
  return opened;
}

export function abilitiesOf(turn: Turn): Abilities {
  const { config } = turn.parts;
  const { agent, model } = turn.settings.scope;
  const transcriber = config.tools.media.audio;
  return {
    seesImages: model.input?.includes("image") ?? false,
    imageMaxPx: config.agents.defaults.imageMaxDimensionPx,
    maxChars: resultLimit(model.contextWindow, agent.toolResultMaxChars),
    transcribe:
      transcriber &&
      (async (attachment, bytes, signal) => {
        const { transcribe } = await import("../../../agent/attachments/speech.js");
        const { transcribeWithinBudget } = await import("./voice-budget.js");
        const recording = { transcriber, bytes, signal };
        const call = () => turn.watch.waitFor(() => transcribe(attachment, bytes, transcriber, signal));
        return transcribeWithinBudget(turn, recording, call);
      }),
  };
}
