import {
  type Abilities,
  type Contents,
  IF_UNREAD,
  kindOf,
  type Problem,
  problemBeforeDownload,
  readContents,
} from "../../../agent/attachments/contents.js";
import { download } from "../../../agent/attachments/download.js";
import { isDiskFull } from "../../../agent/attachments/retries.js";
import { withBytes, withSpoolFile } from "../../../agent/attachments/spool.js";
import { untilAborted, withTimeLimit } from "../../../base/abort.js";
import { MINUTE_MS } from "../../../base/time.js";
import type { Attachment } from "../../../core/channel/messages.js";
import { OverBudget } from "../../budgets/refusal.js";
import type { Turn } from "../turn.js";

/** For the download, and again for the reading. The wait for disk space or memory does not count. */
const TIME_LIMIT_MS = 2 * MINUTE_MS;

/** Downloads and reads one attachment. Rejects only if a budget is spent or the disk is full. */
export async function fetchContents(
  { parts, session, watch, signal: parent }: Turn,
  attachment: Attachment,
  can: Abilities,
): Promise<Contents> {
  const foreseen = problemBeforeDownload(attachment, can);
  if (foreseen) return { kind: "problem", problem: foreseen };

  const { channel } = parts.accounts.find(({ key }) => key === session.head.replyTo.account) ?? {};
  const limit = { limitMs: TIME_LIMIT_MS, parent, reason: () => new Error("it took too long") };
  const inTime = <T>(work: (signal: AbortSignal) => Promise<T>) =>
    withTimeLimit(limit, (signal) => untilAborted(signal, work(signal)));

  let problem: Problem = "not_fetched";
  try {
    return await withSpoolFile<Contents>(parts.stateDir, attachment, parent, async (file) => {
      const sizeBytes = await inTime((signal) => download(channel, attachment, file, signal));
      if (sizeBytes === undefined) return { kind: "problem", problem: "too_large" };

      problem = IF_UNREAD[kindOf(attachment)];
      return withBytes({ attachment, file, sizeBytes }, { maxChars: can.maxChars, signal: parent }, (bytes) =>
        watch.workOn(() => inTime((signal) => readContents(attachment, bytes, can, signal))),
      );
    });
  } catch (cause) {
    if (cause instanceof OverBudget || isDiskFull(cause)) throw cause;
    return { kind: "problem", problem, cause };
  }
}
