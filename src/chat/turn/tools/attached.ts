import { untilAborted } from "../../../base/abort.js";
import { messageOf } from "../../../base/errors.js";
import { en } from "../../../base/texts/en.js";
import type { NewFile } from "../../../core/channel/messages.js";
import type { FileToSend } from "../../../state/outbox/outbox.js";
import { explainUnsent, fileReplies, isStored, storeFile } from "../../outbox/files.js";
import type { Step } from "../fenced-session.js";
import { review } from "../review.js";
import type { Turn } from "../turn.js";

const MAX_FILES_IN_TURN = 30;

/** The files that one tool call attaches, those of its sub-agents included. They are stored with its result or not at all. */
export class Attached {
  readonly #turn: Turn;
  readonly #files: Promise<FileToSend>[] = [];
  #hasEnded = false;

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  readonly attach = (file: NewFile): Promise<boolean> => {
    const isSent = this.#add(file).then(isStored);
    // A tool need not wait for this, and the model hears of a failure either way.
    isSent.catch(() => {});
    return isSent;
  };

  /** Adds the files to the turn's checkpoint. Resolves with what the model must be told of those that will not arrive. */
  async end(): Promise<string[]> {
    this.#hasEnded = true;
    if (this.#files.length === 0) return [];
    const outcomes = await untilAborted(this.#turn.signal, Promise.allSettled(this.#files));
    const added = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
    const { files = [], fileCount = 0 } = this.#turn.checkpoint;
    this.#turn.amend({ files: [...files, ...added], fileCount: fileCount + added.length });

    return outcomes.flatMap((outcome) => {
      if (outcome.status === "rejected") return messageOf(outcome.reason);
      return isStored(outcome.value) ? [] : `[The chat was told: ${explainUnsent(outcome.value, en)}]`;
    });
  }

  #add(file: NewFile): Promise<FileToSend> {
    if (this.#hasEnded) return Promise.reject(new Error("The tool call has ended."));
    const hasRoom = (this.#turn.checkpoint.fileCount ?? 0) + this.#files.length < MAX_FILES_IN_TURN;
    const storing = hasRoom
      ? this.#store(file)
      : Promise.reject(new Error(`One turn may send ${MAX_FILES_IN_TURN} files. Put the rest in one archive.`));
    this.#files.push(storing);
    return storing;
  }

  async #store(file: NewFile): Promise<FileToSend> {
    const { parts, session, signal, checkpoint } = this.#turn;
    const { replyTo: to, person } = session.head;
    const order = { to, session: session.key, person, signal, turnStartedAtMs: checkpoint.startedAtMs };
    // Nothing is awaited before this, as the tool may reuse its buffer as soon as `attach` returns.
    const stored = await storeFile(parts, order, file);
    if (!isStored(stored)) return stored;
    // The model may have written the caption.
    return { ...stored, caption: (await review(parts, session.head, "answer", stored.caption ?? "")) || undefined };
  }
}

/**
 * Moves the turn's files from its checkpoint to the outbox. A turn that shows no progress keeps them for its end, where
 * it is decided whether the chat hears of it.
 */
export function releaseFiles(turn: Turn): Required<Pick<Step, "send" | "progress">> {
  const { checkpoint, session, texts } = turn;
  const { policy, locale } = session.head;
  if (!checkpoint.files || policy.progress === "none") return { send: [], progress: { turn: checkpoint } };
  return { send: fileReplies(checkpoint.files, locale, texts), progress: { turn: turn.amend({ files: undefined }) } };
}
