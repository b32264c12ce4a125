import { localDate } from "../../base/time.js";
import type { Rights } from "../../chat/access/access.js";
import { admissionOf } from "../../chat/access/recipients.js";
import { capsOn } from "../../chat/budgets/caps.js";
import type { Parts, Snapshot } from "../../chat/services.js";
import { isOn, senderIdOf } from "../../core/channel/account.js";
import { type Payer, readMeters } from "../../state/budgets/meters.js";
import { usageReport } from "../../state/usage/report.js";
import type { Handlers } from "../api/dispatch.js";
import type { BudgetRow } from "../api/shapes.js";

const MAX_BUDGETS = 50;

const fullness = ({ spent, limit }: BudgetRow) => (limit === 0 ? 1 : spent / limit);

export const USAGE: Handlers<"usage.cost" | "usage.budgets"> = {
  "usage.cost": ({ parts }, query) => usageReport(parts, query),

  async "usage.budgets"({ parts }) {
    const today = localDate(parts.store.now(), parts.timeZone);
    const caps = (await payersUpTo(parts, today)).map(async (payer) => {
      const rights = payer.scope === "sender" ? await rightsAsStranger(parts, payer.id) : undefined;
      return capsOn(parts.config, { ...rights, person: payer.id, agentId: payer.id }, [payer]);
    });
    const readings = await readMeters(parts.store, (await Promise.all(caps)).flat(), today);
    const budgets = readings.map(({ held: _held, wasWarned: _wasWarned, ...budget }) => budget);
    return { budgets: budgets.sort((a, b) => fullness(b) - fullness(a)).slice(0, MAX_BUDGETS) };
  },
};

/** The agents, their heartbeats, and every person or caller that has a budget of their own or has spent this month. */
async function payersUpTo(parts: Snapshot & Pick<Parts, "store">, today: string): Promise<Payer[]> {
  const { rows } = await usageReport(parts, { by: ["sender", "cause"], days: Number(today.slice(8)), until: today });
  const callers = new Set(rows.flatMap(({ sender, cause }) => (cause === "run" ? (sender ?? []) : [])));
  const senders = rows.flatMap(({ sender, cause }) => (cause === "heartbeat" ? [] : (sender ?? [])));
  const people = new Set([...Object.keys(parts.config.budgets.people), ...senders.filter((id) => !callers.has(id))]);
  const agents = [...parts.agents.byId.values()];

  return [
    ...agents.map(({ id }): Payer => ({ scope: "agent", id })),
    ...agents.filter(({ heartbeat }) => heartbeat).map(({ id }): Payer => ({ scope: "heartbeat", id })),
    ...Object.keys(parts.config.budgets.pools).map((id): Payer => ({ scope: "pool", id })),
    ...[...people].map((id): Payer => ({ scope: "sender", id })),
    ...[...callers].map((id): Payer => ({ scope: "run", id })),
  ];
}

/**
 * The ledger does not say where a person spent, so this looks for a chat in which they would be a stranger: their direct
 * one, an unlisted group, and then each listed group.
 */
async function rightsAsStranger(
  parts: Pick<Parts, "store" | "config" | "accounts">,
  person: string,
): Promise<Rights | undefined> {
  for (const account of parts.accounts.filter(({ channelId }) => isOn(channelId, person))) {
    const sender = { id: senderIdOf(account.channelId, person) };
    const groups = [sender.id, ...account.groups.keys()].map((id) => ({ id, kind: "group" as const }));
    for (const conversation of [{ id: sender.id, kind: "direct" as const }, ...groups]) {
      const admission = await admissionOf(parts, account, { sender, conversation });
      if (admission.kind === "admit" && admission.isStranger) return admission;
    }
  }
  return undefined;
}
