import { type Pause, savePause } from "../../state/sessions/session.js";
import { withAgent } from "../../state/sessions/session-key.js";
import type { Change } from "../../storage/backend.js";
import type { Snapshot } from "../services.js";

/**
 * Pauses a session's conversation, or with `null` resumes it. Where bindings choose the agent by the sender's role, one
 * conversation has a session for each agent, and all of them must keep quiet.
 */
export function pauseConversation(
  { config, agents }: Pick<Snapshot, "config" | "agents">,
  session: string,
  pause: Pause | null,
): Change[] {
  const agentIds = config.bindings.some(({ match }) => match.roles) ? [...agents.byId.keys()] : [];
  const sessions = new Set([session, ...agentIds.map((id) => withAgent(session, id))]);
  return [...sessions].map((key) => savePause(key, pause));
}
