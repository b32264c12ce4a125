import { personId } from "../../core/channel/account.js";
import type { Budget } from "../../core/config/budget.js";
import { NANO_PER_USD, UNITS } from "../../core/provider/usage.js";
import { type Cap, type Payer, PERIODS } from "../../state/budgets/meters.js";
import type { Origin } from "../../state/sessions/inbox.js";
import type { Policy } from "../../state/sessions/policy.js";
import type { ChatConfig } from "../config.js";
import { hookOfCaller } from "../hook-config.js";

export type Spender = Pick<Origin, "person" | "agentId" | "isStranger" | "groupBudget" | "roles"> &
  Partial<Pick<Origin, "channelId" | "replyTo">> & {
    policy?: Pick<Policy, "payer">;
  };

const STRANGERS_DEFAULT: Budget = { daily: { tokens: 200_000 } };

/** With no policy, the sender pays. */
export function payersOf({ budgets }: Pick<ChatConfig, "budgets">, spender: Spender): Payer[] {
  const { person, agentId, policy } = spender;
  const scope = policy?.payer ?? "sender";
  return [
    { scope, id: scope === "heartbeat" ? agentId : person },
    ...(scope === "sender" ? poolsOf(budgets, spender) : []),
    { scope: "agent", id: agentId },
  ];
}

function poolsOf({ pools }: ChatConfig["budgets"], { person, channelId = "", roles = [], replyTo }: Spender): Payer[] {
  const group = replyTo?.conversation.kind === "direct" ? undefined : replyTo?.conversation;
  const namesAny = (list: string[], ids: readonly (string | undefined)[]) =>
    ids.some((id) => id !== undefined && list.includes(personId(channelId, id)));

  return Object.entries(pools)
    .filter(
      ([, pool]) =>
        pool.people.includes(person) ||
        namesAny(pool.roles, roles) ||
        namesAny(pool.groups, [group?.id, group?.parentId]),
    )
    .map(([id]) => ({ scope: "pool", id }));
}

/** Monthly ones first, so that nobody is told to wait for a midnight that will change nothing. */
export function capsOn(
  config: Pick<ChatConfig, "budgets" | "hooks">,
  spender: Spender,
  payers = payersOf(config, spender),
): Cap[] {
  const { budgets } = config;
  const strangers = spender.groupBudget ?? budgets.stranger ?? budgets.sender ?? STRANGERS_DEFAULT;
  const usual = spender.isStranger ? strangers : budgets.sender;
  const run = hookOfCaller(config, spender.person)?.budget ?? budgets.run ?? strangers;
  const byScope = { ...budgets, run, sender: budgets.people[spender.person] ?? usual };

  return PERIODS.flatMap((period) =>
    payers.flatMap((payer) =>
      UNITS.flatMap((unit) => {
        const budget = payer.scope === "pool" ? budgets.pools[payer.id] : byScope[payer.scope];
        const amount = budget?.[period]?.[unit];
        if (amount === undefined) return [];
        return { payer, period, unit, limit: unit === "usd" ? Math.round(amount * NANO_PER_USD) : amount };
      }),
    ),
  );
}
