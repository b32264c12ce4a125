import {
  type Abilities,
  type Contents,
  MAX_BYTES,
  problemBeforeDownload,
  readContents,
  whyUnread,
} from "../../../agent/attachments/contents.js";
import { download } from "../../../agent/attachments/download.js";
import { isDiskFull, whileStoreWaits } from "../../../agent/attachments/retries.js";
import { type Downloaded, withBytes, withSpoolFile } from "../../../agent/attachments/spool.js";
import { untilAborted, withTimeLimit } from "../../../base/abort.js";
import { codeOf, messageOf } from "../../../base/errors.js";
import { MINUTE_MS } from "../../../base/time.js";
import type { Attachment } from "../../../core/channel/messages.js";
import { OverBudget } from "../../budgets/refusal.js";
import { claimFor } from "../file-claim.js";
import type { Turn } from "../turn.js";

/** For the download, and again for the reading. The wait for disk space or memory does not count. */
const TIME_LIMIT_MS = 2 * MINUTE_MS;

export interface Fetched {
  contents: Contents;
  /** Where in the space the whole file is. */
  path?: string;
  /** The file arrived, and could not be kept. */
  isUnkept?: boolean;
}

/** Downloads one attachment, keeps it, and reads it. Rejects only if a budget is spent or the disk is full. */
export async function fetchContents(
  turn: Turn,
  attachment: Attachment,
  can: Abilities,
  onWait: () => void,
): Promise<Fetched> {
  if ((attachment.sizeBytes ?? 0) > MAX_BYTES) return { contents: { kind: "problem", problem: "too_large" } };

  const { parts, session } = turn;
  const { channel } = parts.accounts.find(({ key }) => key === session.head.replyTo.account) ?? {};
  try {
    return await withSpoolFile<Fetched>(parts.stateDir, attachment, turn.signal, async (file) => {
      const sizeBytes = await inTime(turn, (signal) => download(channel, attachment, file, signal));
      if (sizeBytes === undefined) return { contents: { kind: "problem", problem: "too_large" } };

      const downloaded = { attachment, file, sizeBytes };
      const path = await whileStoreWaits(onWait, keep(turn, downloaded));
      return { path, isUnkept: !path, contents: await read(turn, downloaded, can) };
    });
  } catch (cause) {
    if (mustReject(cause)) throw cause;
    return { contents: { kind: "problem", problem: "not_fetched", cause } };
  }
}

/** A file that cannot be kept is still read. */
async function keep(turn: Turn, downloaded: Downloaded): Promise<string | undefined> {
  const { keepInInbox } = await import("../../../agent/attachments/inbox.js");
  try {
    return await keepInInbox(turn.parts, turn.resources.space, downloaded, claimFor(turn, "received"));
  } catch (error) {
    if (mustReject(error)) throw error;
    turn.parts.log.warn(`Could not keep an attachment: ${codeOf(error) ?? messageOf(error)}`);
    return undefined;
  }
}

async function read(turn: Turn, downloaded: Downloaded, can: Abilities): Promise<Contents> {
  const { attachment } = downloaded;
  const knownProblem = problemBeforeDownload(attachment, can);
  if (knownProblem) return { kind: "problem", problem: knownProblem };
  try {
    return await withBytes(downloaded, { maxChars: can.maxChars, signal: turn.signal }, (bytes) =>
      turn.watch.workOn(() => inTime(turn, (signal) => readContents(attachment, bytes, can, signal))),
    );
  } catch (cause) {
    if (mustReject(cause)) throw cause;
    return { kind: "problem", problem: whyUnread(attachment, cause), cause };
  }
}

const mustReject = (error: unknown) => error instanceof OverBudget || isDiskFull(error);

function inTime<T>({ signal: parent }: Turn, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const limit = { limitMs: TIME_LIMIT_MS, parent, reason: () => new Error("it took too long") };
  return withTimeLimit(limit, (signal) => untilAborted(signal, work(signal)));
}
