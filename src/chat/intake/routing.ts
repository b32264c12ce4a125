import type { Agent } from "../../agent/agents/agents.js";
import type { Account } from "../../core/channel/account.js";
import type { Conversation, InboundMessage } from "../../core/channel/messages.js";
import { peerKeyOf, sessionIn } from "../../state/sessions/session-key.js";
import type { Parts } from "../services.js";

export interface Route {
  agent: Agent;
  session: string;
  /** Whom the bot is talking with: a person or a group, on one account. Threads and topics share it. */
  peerKey: string;
}

type Binding = Parts["config"]["bindings"][number];

/** A binding for the peer beats one for the account, which beats one for the channel. Of equals, the first wins. */
export function routeMessage(
  { config, agents }: Pick<Parts, "config" | "agents">,
  { channelId, accountId }: Account,
  { conversation, sender }: Pick<InboundMessage, "conversation" | "sender">,
): Route {
  const peer: Conversation =
    conversation.kind === "direct" ? { kind: "direct", id: sender.id } : { kind: "group", id: conversation.id };

  const matching = config.bindings.filter(
    ({ match }) =>
      match.channel === channelId &&
      [undefined, "*", accountId].includes(match.accountId) &&
      (!match.peer || (match.peer.kind === peer.kind && match.peer.id === peer.id)),
  );
  const specificity = ({ match }: Binding) => (match.peer ? 2 : 0) + (match.accountId === accountId ? 1 : 0);
  const [binding] = matching.sort((a, b) => specificity(b) - specificity(a));
  const agent = (binding && agents.byId.get(binding.agentId)) ?? agents.default;

  const peerKey = peerKeyOf(agent.id, { channelId, accountId }, peer);
  return { agent, session: sessionIn(peerKey, conversation), peerKey };
}

/** The sessions in which messages may have been answered: their own, and those of any threads that hang from them. */
export function sessionsAround(route: Route, conversation: Conversation, messageIds: readonly string[]): string[] {
  const threadIds = conversation.threadId === undefined ? messageIds : [];
  return [route.session, ...threadIds.map((threadId) => sessionIn(route.peerKey, { ...conversation, threadId }))];
}
