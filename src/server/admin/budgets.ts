import { inBatches } from "../../base/slices.js";
import { daysEnding } from "../../base/time.js";
import type { Rights } from "../../chat/access/access.js";
import { chatOn, type Directory, rightsOf } from "../../chat/access/recipients.js";
import { findRefusal, leastOf } from "../../chat/budgets/allowance.js";
import { capsOn } from "../../chat/budgets/caps.js";
import { estimateCall } from "../../chat/budgets/precheck.js";
import { isRunningOut } from "../../chat/budgets/warning.js";
import type { Parts } from "../../chat/services.js";
import { isOn, senderIdOf } from "../../core/channel/account.js";
import { placeOf } from "../../core/channel/messages.js";
import {
  type Amounts,
  type Cap,
  type Payer,
  type Reading,
  readMeters,
  readMetersOf,
} from "../../state/budgets/meters.js";
import { readCursor } from "../../state/channels/cursors.js";
import { chatsOf, hasSession, namesOfPerson, type SessionChat } from "../../state/people/people.js";
import { groupOfSession, personOfSession, readSessionKey } from "../../state/sessions/session-key.js";
import { spendersOn, today } from "../../state/usage/ledger.js";
import type { BudgetRow } from "../api/shapes.js";

// Nothing here decides what holds for whom. Rights, caps and refusals all come from the code that a turn runs.

type Needs = Directory & Pick<Parts, "agents" | "timeZone">;

/** A person's rights in a group, or in their direct chat. */
interface Standing {
  group?: string;
  rights?: Rights;
}

const fullness = ({ spent, limit, isRefusing }: BudgetRow) => (isRefusing ? 1 : 0) + (limit === 0 ? 1 : spent / limit);
const fullestFirst = (rows: BudgetRow[]) => rows.sort((a, b) => fullness(b) - fullness(a));

/** Of the agents, their heartbeats, the pools, the callers of runs, and whoever has a budget of their own or has drawn on one. */
export async function fullestBudgets(parts: Needs, limit: number): Promise<BudgetRow[]> {
  const { config } = parts;
  const { people, callers } = await payersThisMonth(parts);
  const agents = [...parts.agents.byId.values()];
  const shared = [
    ...agents.map(({ id }): Payer => ({ scope: "agent", id })),
    ...agents.filter(({ heartbeat }) => heartbeat).map(({ id }): Payer => ({ scope: "heartbeat", id })),
    ...Object.keys(config.budgets.pools).map((id): Payer => ({ scope: "pool", id })),
    ...[...callers].map((id): Payer => ({ scope: "run", id })),
  ];
  const caps = shared.flatMap((payer) => capsOn(config, { person: payer.id, agentId: payer.id }, [payer]));
  const isListed = (row: BudgetRow) => fullness(row) > 0 || row.payer.id in config.budgets.people;
  const rows = [...(await readRows(parts, caps)), ...(await findPersonal(parts, people, isListed, limit))];
  return fullestFirst(rows).slice(0, limit);
}

/** The nearest first. */
export async function peopleNearACap(parts: Needs): Promise<string[]> {
  const { people } = await payersThisMonth(parts);
  const rows = await findPersonal(parts, people, (row) => row.isRefusing || isRunningOut(row));
  return rows.map(({ payer }) => payer.id);
}

async function payersThisMonth(parts: Needs) {
  const date = today(parts);
  const { people, callers } = await spendersOn(parts.store, daysEnding(date, Number(date.slice(8))));
  for (const person of Object.keys(parts.config.budgets.people)) people.add(person);
  return { people: [...people], callers };
}

/** Working out somebody's rights takes several reads, so it is done only for those whose meter could earn them a row. */
async function findPersonal(
  parts: Needs,
  people: readonly string[],
  isWanted: (row: BudgetRow) => boolean,
  limit = Number.POSITIVE_INFINITY,
): Promise<BudgetRow[]> {
  let found: BudgetRow[] = [];
  for await (const batch of inBatches(await rankByMeter(parts, people, isWanted))) {
    const last = found[limit - 1];
    if (last && batch.every(({ atMost }) => atMost <= fullness(last))) break;
    const rows = await Promise.all(batch.map(({ person }) => budgetsOf(parts, person)));
    found = fullestFirst([...found, ...rows.flat().filter(isWanted)]).slice(0, limit);
  }
  return found;
}

/** By how full a wanted budget of theirs can be at most, whatever their rights are. */
async function rankByMeter(parts: Needs, people: readonly string[], isWanted: (row: BudgetRow) => boolean) {
  const [date, least, usual] = [today(parts), leastCall(parts), possibleCaps(parts, "")];
  const capsOf = (payer: Payer) =>
    payer.id in parts.config.budgets.people
      ? possibleCaps(parts, payer.id)
      : usual.map(({ period, unit, limit }) => ({ payer, period, unit, limit }));

  const ranked: { person: string; atMost: number }[] = [];
  for await (const batch of inBatches(people)) {
    const payers = batch.map((id): Payer => ({ scope: "sender", id }));
    for (const readings of await readMetersOf(parts.store, payers, capsOf, date)) {
      const [fullest] = fullestFirst(readings.map((reading) => rowOf(reading, least)).filter(isWanted));
      if (fullest) ranked.push({ person: fullest.payer.id, atMost: fullness(fullest) });
    }
  }
  return ranked.sort((a, b) => b.atMost - a.atMost);
}

/** A person's caps as somebody known, as a stranger, and as a guest in each group that has a budget. */
function possibleCaps({ config, accounts }: Needs, person: string): Cap[] {
  const ofGroups = accounts.flatMap(({ groups }) => [...groups.values()].flatMap(({ budget }) => budget ?? []));
  const asStranger = [undefined, ...ofGroups].map((groupBudget) => ({ isStranger: true, groupBudget }));
  const caps = [{}, ...asStranger].flatMap((rights) => ownCaps(config, person, rights));
  return [...new Map(caps.map((cap) => [JSON.stringify(cap), cap])).values()];
}

function ownCaps(config: Needs["config"], person: string, rights: Partial<Rights> = {}): Cap[] {
  return capsOn(config, { ...rights, person, agentId: "" }, [{ scope: "sender", id: person }]);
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
    for (const cap of ownCaps(config, person, rights)) {
      const id = JSON.stringify(cap);
      found.set(id, { cap, groups: [...(found.get(id)?.groups ?? []), group] });
    }
  }
  if (found.size === 0) return [];

  const { name } = await namesOfPerson(store, person);
  const holding = [...found.values()];
  const rows = await readRows(
    parts,
    holding.map(({ cap }) => cap),
  );
  return fullestFirst(
    rows.map((row, i) => {
      const groups = holding[i]?.groups ?? [];
      const named = groups.filter((group) => group !== undefined);
      const onlyIn = named.length === groups.length && groups.length < standings.length ? named : undefined;
      return { ...row, name, onlyIn };
    }),
  );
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

async function readRows(parts: Needs, caps: readonly Cap[]): Promise<BudgetRow[]> {
  const least = leastCall(parts);
  return (await readMeters(parts.store, caps, today(parts))).map((reading) => rowOf(reading, least));
}

/** A call with no prompt at all. */
const leastCall = ({ agents: { default: agent } }: Needs) => leastOf(estimateCall({ agent, model: agent.model }, 0));

/** A cap also counts as refusing if it would not pay for the least call. */
function rowOf(reading: Reading, least: Amounts): BudgetRow {
  const { payer, period, unit, limit, spent, isEstimate } = reading;
  const isRefusing = reading.isRefusing || findRefusal([reading], least) !== undefined;
  return { payer, period, unit, limit, spent, isEstimate, isRefusing };
}
