import { type InboxEntry, isStoppable, readInbox } from "../../state/sessions/inbox.js";
import type { Page } from "../../storage/backend.js";
import type { AdmittedMessage } from "./command.js";

type Asker = Pick<AdmittedMessage, "parts" | "session">;

interface QueuedWork {
  running: boolean;
  waiting: number;
  /** The newest entry of the inbox, if it is among those. */
  last: InboxEntry | undefined;
}

/** What `/stop` would cancel: the turn that is running and what waits, less whatever is already cancelled. */
export async function queuedWork({ parts, session }: Asker, page?: Page): Promise<QueuedWork> {
  const entries = await readInbox(parts.store, session.key, page);
  const started = session.progress.turn?.entryCount ?? 0;
  const live = entries.map((entry, i) => isStoppable(entry, session, { hasStarted: i < started }));
  return {
    running: live.slice(0, started).includes(true),
    waiting: live.slice(started).filter(Boolean).length,
    last: live.at(-1) ? entries.at(-1) : undefined,
  };
}

export async function mustWait(asker: Asker): Promise<boolean> {
  const hasAny = ({ running, waiting }: QueuedWork) => running || waiting > 0;
  // The head usually settles it, which spares reading a long backlog.
  return hasAny(await queuedWork(asker, { limit: 1 })) || hasAny(await queuedWork(asker));
}
