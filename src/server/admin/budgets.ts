import type { Rights } from "../../chat/access/access.js";
import { chatOn, type Directory, rightsOf } from "../../chat/access/recipients.js";
import { decideAllowance } from "../../chat/budgets/allowance.js";
import { capsOn } from "../../chat/budgets/caps.js";
import { estimateCall } from "../../chat/budgets/precheck.js";
import type { Parts } from "../../chat/services.js";
import { isOn, senderIdOf } from "../../core/channel/account.js";
import { placeOf } from "../../core/channel/messages.js";
import { type Cap, type Payer, readMeters } from "../../state/budgets/meters.js";
import { readCursor } from "../../state/channels/cursors.js";
import { chatsOf, hasSession, namesOfPerson, type SessionChat } from "../../state/people/people.js";
import { groupOfSession, personOfSession, readSessionKey } from "../../state/sessions/session-key.js";
import { HEARTBEATS, today } from "../../state/usage/ledger.js";
import { usageReport } from "../../state/usage/report.js";
import type { BudgetRow } from "../api/shapes.js";

// Nothing here decides what holds for whom. Rights, caps and refusals all come from the code that a turn runs.

const READ_AT_ONCE = 200;

type Needs = Directory & Pick<Parts, "agents" | "timeZone">;

/** A person's rights in a group, or in their direct chat. */
interface Standing {
  group?: string;
  rights?: Rights;
}

const fullness = ({ spent, limit, isRefusing }: BudgetRow) => (isRefusing ? 1 : 0) + (limit === 0 ? 1 : spent / limit);
const fullestFirst = (rows: BudgetRow[]) => rows.sort((a, b) => fullness(b) - fullness(a));

/** Those of the agents, their heartbeats, the pools, and whoever has a budget of their own or has spent this month. */
export async function allBudgets(parts: Needs): Promise<BudgetRow[]> {
  const { config } = parts;
  const until = today(parts);
  const { rows } = await usageReport(parts, { by: ["sender", "cause"], days: Number(until.slice(8)), until });
  const callers = new Set(rows.flatMap(({ sender, cause }) => (cause === "run" ? (sender ?? []) : [])));
  const senders = rows.flatMap(({ sender = HEARTBEATS }) =>
    sender === HEARTBEATS || callers.has(sender) ? [] : sender,
  );
  const people = [...new Set([...Object.keys(config.budgets.people), ...senders])];
  const agents = [...parts.agents.byId.values()];

  const shared = [
    ...agents.map(({ id }): Payer => ({ scope: "agent", id })),
    ...agents.filter(({ heartbeat }) => heartbeat).map(({ id }): Payer => ({ scope: "heartbeat", id })),
    ...Object.keys(config.budgets.pools).map((id): Payer => ({ scope: "pool", id })),
    ...[...callers].map((id): Payer => ({ scope: "run", id })),
  ];
  const budgets = await readRows(
    parts,
    shared.flatMap((payer) => capsOn(config, { person: payer.id, agentId: payer.id }, [payer])),
  );
  for (let i = 0; i < people.length; i += READ_AT_ONCE) {
    budgets.push(...(await Promise.all(people.slice(i, i + READ_AT_ONCE).map((id) => budgetsOf(parts, id)))).flat());
    // SQLite answers without yielding, and replies must not wait for all of this.
    await new Promise(setImmediate);
  }
  return fullestFirst(budgets);
}

/** A person's own caps, in the chats in which they have taken part and would be answered now. */
export async function budgetsOf(parts: Needs, person: string): Promise<BudgetRow[]> {
  const { store, config } = parts;
  const chats = (await chatsOf(store, person)).filter(hasSession);
  // A group's threads all give the same rights.
  const distinct = [...new Map(chats.map((each) => [`${each.account} ${each.chat}`, each])).values()];
  const standings = (await Promise.all(distinct.map((each) => standingIn(parts, person, each)))).flat();
  if (standings.length === 0 && person in config.budgets.people) standings.push({});

  const found = new Map<string, { cap: Cap; groups: (string | undefined)[] }>();
  for (const { group, rights } of standings) {
    for (const cap of capsOn(config, { ...rights, person, agentId: "" }, [{ scope: "sender", id: person }])) {
      const id = JSON.stringify(cap);
      found.set(id, { cap, groups: [...(found.get(id)?.groups ?? []), group] });
    }
  }
  if (found.size === 0) return [];

  const { name } = await namesOfPerson(store, person);
  const caps = [...found.values()].map(({ cap, groups }) => {
    const named = groups.filter((group) => group !== undefined);
    return {
      ...cap,
      name,
      onlyIn: named.length === groups.length && groups.length < standings.length ? named : undefined,
    };
  });
  return fullestFirst(await readRows(parts, caps));
}

async function standingIn(
  parts: Needs,
  person: string,
  { session, account: key, chat }: SessionChat,
): Promise<Standing[]> {
  const account = parts.accounts.find((each) => each.key === key && isOn(each.channelId, person));
  if (!account) return [];
  const kind = personOfSession(session) ? "direct" : "group";
  const known = { id: chat, kind, threadId: readSessionKey(session).threadId } as const;
  // Only its cursor tells which server a group is in, and the access rules may name that.
  const conversation = (await readCursor(parts.store, key, placeOf(known)))?.conversation ?? known;
  const sender = { id: senderIdOf(account.channelId, person) };
  const rights = await rightsOf(parts, {
    ...chatOn(parts, account, conversation),
    person,
    sender,
    isNamedByOperator: true,
  });
  return rights ? [{ group: groupOfSession(session), rights }] : [];
}

/** A cap also counts as refusing if it would not pay for a call with no prompt at all. */
async function readRows(parts: Needs, caps: readonly Cap[]): Promise<BudgetRow[]> {
  const agent = parts.agents.default;
  const least = estimateCall({ agent, model: agent.model }, 0);
  return (await readMeters(parts.store, caps, today(parts))).map((reading) => {
    const { held: _held, wasWarned: _wasWarned, ...row } = reading;
    return { ...row, isRefusing: row.isRefusing || decideAllowance([reading], least).kind === "refuse" };
  });
}
