import type { Agent } from "../../agent/agents/agents.js";
import type { Account } from "../../core/channel/account.js";
import type { Conversation } from "../../core/channel/messages.js";
import type { PlaceSettings } from "../../core/channel/settings.js";
import type { Models } from "../../models/providers/models.js";

export const EVERYONE = "*";

/** The ids by which a conversation is listed under `groups`: its group's, and then its server's. */
export function listedIds({ groups }: Account, { kind, id, parentId = "" }: Conversation): string[] {
  return kind === "direct" ? [] : [id, parentId].filter((each) => groups.has(each));
}

/** The entries under `groups` that cover a conversation, the nearest first: its group's, its server's and `*`. */
export function groupsOver(account: Account, conversation: Conversation) {
  if (conversation.kind === "direct") return [];
  return [...listedIds(account, conversation), EVERYONE].flatMap((id) => account.groups.get(id) ?? []);
}

export function topicOf({ groups }: Account, { kind, id, threadId }: Conversation): PlaceSettings | undefined {
  const topics = kind === "direct" ? undefined : groups.get(id)?.topics;
  return topics && threadId !== undefined && Object.hasOwn(topics, threadId) ? topics[threadId] : undefined;
}

function placesOver(account: Account, conversation: Conversation): PlaceSettings[] {
  const topic = topicOf(account, conversation);
  return [...(topic ? [topic] : []), ...groupsOver(account, conversation)];
}

/** A setting of the nearest place that has it. */
export function settingIn<Key extends keyof PlaceSettings>(account: Account, conversation: Conversation, key: Key) {
  return placesOver(account, conversation).find((place) => place[key] !== undefined)?.[key];
}

export function historyLimitIn(account: Account, conversation: Conversation): number {
  return settingIn(account, conversation, "historyLimit") ?? account.historyLimit;
}

/** An agent as it is in one conversation: with the nearest place's model and prompt, and every place's list of tools. */
export function agentIn(agent: Agent, models: Models, account: Account, conversation: Conversation): Agent {
  const places = placesOver(account, conversation);
  if (places.length === 0) return agent;
  return {
    ...agent,
    model: models.find(settingIn(account, conversation, "model") ?? "") ?? agent.model,
    placePrompt: settingIn(account, conversation, "prompt"),
    placeTools: places.flatMap(({ tools }) => tools ?? []),
  };
}
