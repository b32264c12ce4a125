import { loadSession } from "../../../state/sessions/session.js";
import { verbose } from "../../directives/builtin.js";
import type { BubbleStyle } from "../../reply/bubbles.js";
import type { Turn } from "../turn.js";

/** Read afresh for each bubble: a `/verbose` sent since the message governs, even over one inside it. */
export async function bubbleStyle(turn: Turn): Promise<BubbleStyle> {
  const { parts, session, settings, texts } = turn;
  return {
    verbose: turn.latest(verbose, await loadSession(parts.store, session.key)),
    detail: settings.scope.agent.toolProgressDetail,
    mask: (text) => parts.secrets.mask(text),
    texts,
  };
}
