import { loadSession } from "../../../state/sessions/session.js";
import { statusCard } from "../../commands/status.js";
import { latestContextTokens } from "../context-size.js";
import type { Turn } from "../turn.js";

/** The status card from inside a turn, whose latest call knows more about the context than the stored session does. */
export async function statusOf({ parts, session, settings, texts }: Turn): Promise<string> {
  const { head } = session;
  const stored = await loadSession(parts.store, session.key);
  // A turn that sees no history may report to someone who is not shown this conversation.
  const lastReply = head.policy.history === "none" ? undefined : stored.progress.lastReply;
  const progress = { ...stored.progress, lastReply, contextTokens: latestContextTokens(session) };

  const seesAll =
    head.space === null && head.replyTo.conversation.kind === "direct" && head.policy.actsFor === "sender";
  return statusCard({ parts, settings, texts, session: { ...stored, progress }, spender: head, seesAll });
}
