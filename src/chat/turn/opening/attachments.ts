import type { Abilities, Contents, Problem } from "../../../agent/attachments/contents.js";
import { retryWhileDiskIsFull, whileStoreWaits } from "../../../agent/attachments/retries.js";
import { filesInHand } from "../../../agent/attachments/spool.js";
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
import { isBlank } from "../../directives/scan.js";
import { claimFor } from "../file-claim.js";
import type { Turn } from "../turn.js";
import { type Fetched, fetchContents } from "./fetch-contents.js";

const MAX_NAME_LENGTH = 80;

export interface Opened {
  images: Image[];
  /** For the model: where the files are, what they say, and which it did not get. */
  notes: string[];
  /** For the person: one sentence on each file that could not be used whole. */
  remarks: string[];
  /** Whether the model has something to answer. */
  hasContent: boolean;
  /** Whether a file is now in the space, of which the model must learn even if it is not asked. */
  hasKept: boolean;
}

/** An attachment whose image, if it is one, has been stored. */
type Stored = Omit<Fetched, "contents"> & {
  contents: Exclude<Contents, { kind: "image" }> | { kind: "image"; image: Image };
};

/**
 * Keeps one message's attachments, and turns them into what a model can take. Only a spent budget can fail the turn.
 * On a full disk it waits, and keeps the turn's time limit from running out.
 */
export async function openAttachments(
  turn: Turn,
  attachments: readonly Attachment[],
  restartTimeLimit: () => void,
): Promise<Opened> {
  const opened: Opened = { images: [], notes: [], remarks: [], hasContent: false, hasKept: false };
  for (const [index, attachment] of attachments.slice(0, MAX_ATTACHMENTS + 1).entries()) {
    const stored: Stored =
      index < MAX_ATTACHMENTS
        ? await fetchAndStore(turn, attachment, restartTimeLimit)
        : { contents: { kind: "problem", problem: "too_many" } };
    turn.signal.throwIfAborted();
    describe(turn, clipLine(attachment.name ?? "", MAX_NAME_LENGTH), stored, opened);
  }
  return opened;
}

async function fetchAndStore(turn: Turn, attachment: Attachment, onWait: () => void): Promise<Stored> {
  const { parts, signal } = turn;
  const wait = { stateDir: parts.stateDir, log: parts.log, signal, onWait };
  const fetch = () =>
    filesInHand.run(turn.session.head.person, signal, () => fetchContents(turn, attachment, abilitiesOf(turn), onWait));
  const { contents, ...where } = await turn.watch.waitFor(() => retryWhileDiskIsFull(wait, fetch));
  if (contents.kind !== "image") return { ...where, contents };

  const save = () => whileStoreWaits(onWait, saveImage(parts, claimFor(turn, "images"), contents));
  const image = await retryWhileDiskIsFull(wait, save);
  return { ...where, contents: image ? { kind: "image", image } : { kind: "problem", problem: "no_room" } };
}

/** Adds what the model and the person are told of one attachment. */
function describe(turn: Turn, name: string, { contents, path, isUnkept }: Stored, opened: Opened): void {
  const { parts, texts } = turn;
  const hasRequest = turn.session.head.kind === "message" && !isBlank(turn.session.head.text);
  const label = name ? `The attachment ${JSON.stringify(name)}` : "An attachment";
  const remark = (key: Problem | "cut" | "garbled") =>
    opened.remarks.push(texts.attachment[key](name || texts.attachment.unnamed));

  if (path) opened.notes.push(`[${label} is saved as ${path}]`);
  if (isUnkept) remark("no_room");
  opened.hasKept ||= path !== undefined;

  if (contents.kind === "problem") {
    const { problem, cause } = contents;
    // The model may be able to open the file with the `run` tool, so a person who said what to do with it gets no warning.
    if (problem === "unsupported" && path && hasRequest && hasTool(turn, "run")) return;
    if (cause) parts.log.warn(`Could not use an attachment (${problem}): ${messageOf(rootCause(cause))}`);
    opened.notes.push(`[${label} could not be opened, and the user has been told.]`);
    remark(problem);
    return;
  }

  opened.hasContent = true;
  if (contents.kind === "speech") turn.amend({ heardVoice: true });
  if (contents.kind === "image") {
    opened.images.push(contents.image);
    return;
  }
  const maxChars = Math.min(abilitiesOf(turn).maxChars, charsWithinShare(contents.text, turn.settings.scope.model));
  const isCut = contents.text.length > maxChars;
  const text = head(contents.text, maxChars);
  const canReadOn = contents.kind === "text" && path && hasTool(turn, "read");
  const onward = canReadOn ? ` Use read with offset ${text.split("\n").length} to go on.` : "";

  opened.notes.push(
    garbledNote(text) + (contents.kind === "speech" ? "[A voice note says:]" : `[${label} says:]`),
    withoutForgedNotes({ ...turn.session.head, kind: "message", text }),
    isCut ? `[The rest of it is cut off.${onward}${contents.outline ? ` ${contents.outline}` : ""}]` : "[End of it.]",
  );
  if (isCut && !canReadOn) remark("cut");
  if (contents.kind === "text" && isGarbled(text)) remark("garbled");
}

const hasTool = ({ resources }: Turn, tool: string) => resources.toolbox.specs.some(({ name }) => name === tool);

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
