import type { Agents } from "../../agent/agents/agents.js";
import type { ChannelOutline } from "../../core/channel/channel-type.js";
import type { ConfigFault } from "../../core/config/faults.js";
import type { Models } from "../../models/providers/models.js";
import { PERIODS } from "../../state/budgets/meters.js";
import { groupsOf } from "../access/config-faults.js";
import { type ChatConfig, owner as personName } from "../config.js";
import { hasPrice } from "./estimate.js";

/** A cap in dollars cannot hold on a model whose calls have no cost. */
export function budgetFaults(
  { budgets, hooks }: Pick<ChatConfig, "budgets" | "hooks">,
  { models, agents, channels }: { models: Models; agents: Agents; channels: readonly ChannelOutline[] },
): ConfigFault[] {
  const { people, pools, ...shared } = budgets;
  const beating = [...agents.byId.values()].flatMap(({ heartbeat, model, fallbacks }) =>
    heartbeat ? [models.find(heartbeat.model ?? "") ?? model, ...fallbacks] : [],
  );
  const written = [
    ...Object.entries(shared).map(([name, budget]) => ({ path: ["budgets", name], budget })),
    ...Object.entries(people).map(([name, budget]) => ({ path: ["budgets", "people", name], budget })),
    ...Object.entries(pools).map(([name, budget]) => ({ path: ["budgets", "pools", name], budget })),
    ...Object.entries(hooks).map(([name, { budget }]) => ({ path: ["hooks", name, "budget"], budget })),
    ...channels.flatMap(groupBudgets),
  ];

  const unpriced = written.flatMap(({ path, budget }) => {
    const period = PERIODS.find((each) => budget?.[each]?.usd !== undefined);
    // Anyone can switch to any model with /model.
    const usable = path.join(".") === "budgets.heartbeat" ? [...new Set(beating)] : models.list();
    const refs = usable.filter((model) => !hasPrice(model)).map(({ ref }) => ref);
    if (!period || refs.length === 0) return [];
    const message =
      `no price is known for ${refs.join(", ")}. ` +
      "Give each a cost under models.providers (0 is a price), or set this budget in tokens.";
    return { path: [...path, period, "usd"], message };
  });

  const misnamed = Object.keys(people).flatMap((name) => {
    const [issue] = personName.safeParse(name).error?.issues ?? [];
    return issue ? { path: ["budgets", "people", name], message: issue.message } : [];
  });
  return [...unpriced, ...misnamed];
}

function groupBudgets(channel: ChannelOutline) {
  return groupsOf(channel).map(({ group, path }) => ({ path: [...path, "budget"], budget: group.budget }));
}
