import { shownEntries } from "../../agent/context/history.js";
import { promptTokens } from "../../core/provider/usage.js";
import type { Entry } from "../../state/sessions/transcript.js";
import type { FencedSession } from "./fenced-session.js";

/** The provider's latest count of the context. After a summary, the estimate stored with it stands in until the next count. */
export function latestContextTokens(session: FencedSession, unstored: readonly Entry[] = []): number | undefined {
  const latest = shownEntries([...session.history, ...unstored]).findLast(
    (entry) => entry?.type === "compaction" || (entry?.type === "assistant" && entry.usage),
  );
  if (latest?.type === "compaction") return session.progress.contextTokens;
  return latest?.type === "assistant" && latest.usage ? promptTokens(latest.usage) : undefined;
}
