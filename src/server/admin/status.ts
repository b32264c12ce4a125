import { WEB } from "../../core/channel/account.js";
import { waitingConversations } from "../../state/outbox/outbox.js";
import { pendingSessions } from "../../state/sessions/inbox.js";
import type { Store } from "../../storage/backend.js";
import type { Handlers } from "../api/dispatch.js";

export async function backlogOf(store: Store, account: string) {
  const [sessions, chats] = await Promise.all([pendingSessions(store, account), waitingConversations(store, account)]);
  return { waitingSessions: sessions.length, waitingChats: new Set(chats).size };
}

export const STATUS: Handlers<"status"> = {
  async status({ parts }) {
    const { store, stats, agents, timeZone } = parts;
    const channels = parts.accounts
      .filter(({ channelId }) => channelId !== WEB)
      .map(async ({ key }) => ({
        account: key,
        ...(stats.channels.get(key) ?? { state: "stopped" as const }),
        ...(await backlogOf(store, key)),
      }));

    return {
      uptimeMs: performance.now() - stats.startedAtMs,
      backend: parts.shared ? "redis" : "sqlite",
      model: agents.default.model.ref,
      timeZone,
      channels: await Promise.all(channels),
    };
  },
};
