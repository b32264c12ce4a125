import type { Claim } from "../../state/files/quota.js";
import type { Pool } from "../../state/kept-file.js";
import type { Turn } from "./turn.js";

/** A file that a turn stores belongs to the sender of its message, in a group too. */
export function claimFor({ parts, session, checkpoint }: Turn, pool: Pool): Claim {
  return {
    session: session.key,
    person: session.head.person,
    quota: parts.config.tools.media.quotas[pool],
    turnStartedAtMs: checkpoint.startedAtMs,
  };
}
