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

/** From the least specific to the most, after the account. Each outweighs all those before it together. */
const CRITERIA = ["server", "roles", "peer", "topic"] as const;

/** The most specific binding wins, and of equals the first. `sender.roles` must hold only the roles that count. */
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
      (!match.peer || (match.peer.kind === peer.kind && match.peer.id === peer.id)) &&
      [undefined, conversation.threadId].includes(match.topic) &&
      (!match.server || (peer.kind === "group" && match.server === conversation.parentId)) &&
      (!match.roles || match.roles.some((role) => sender.roles?.includes(role))),
  );
  const specificity = ({ match }: Binding) =>
    CRITERIA.reduce((sum, key, i) => sum + (match[key] ? 2 ** (i + 1) : 0), match.accountId === accountId ? 1 : 0);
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

/** Each route that a sender may have had, whatever their roles were. The first is that of somebody with none. */
export function routesForAnyRole(...[parts, account, message]: Parameters<typeof routeMessage>): [Route, ...Route[]] {
  const routeWith = (roles?: string[]) =>
    routeMessage(parts, account, { ...message, sender: { ...message.sender, roles } });
  const plain = routeWith();
  const byRole = parts.config.bindings.flatMap(({ match }) => match.roles ?? []).map((role) => routeWith([role]));
  const others = byRole.filter(({ agent }) => agent !== plain.agent);
  return [plain, ...new Map(others.map((route) => [route.agent, route])).values()];
}
