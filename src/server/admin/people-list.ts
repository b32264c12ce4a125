import { isOwnerByName } from "../../chat/access/bans.js";
import type { Parts } from "../../chat/services.js";
import { bansOf, listBans } from "../../state/moderation/bans.js";
import { approvedPeople, loadPairing } from "../../state/pairing/pairing.js";
import { findPeople, namesOfPerson } from "../../state/people/people.js";
import type { Checked, Result } from "../api/protocol.js";
import type { PersonRow } from "../api/shapes.js";
import { budgetsOf, peopleNearACap } from "./budgets.js";

type Query = Checked<"people.list">;

const SELECTIONS: Record<NonNullable<Query["only"]>, (parts: Parts) => Promise<string[]>> = {
  approved: ({ store }) => approvedPeople(store),
  banned: async ({ store }) => (await listBans(store)).map(({ person }) => person),
  near_cap: peopleNearACap,
};

export async function listPeople(parts: Parts, { only, ...query }: Query): Promise<Result<"people.list">> {
  const among = only && [...new Set(await SELECTIONS[only](parts))];
  const { ids, next } = await findPeople(parts.store, query, among);
  return { people: await Promise.all(ids.map((person) => readPersonRow(parts, person))), next };
}

export async function readPersonRow(parts: Parts, person: string): Promise<PersonRow> {
  const { store, config } = parts;
  const [{ name, username }, pairing, budgets] = await Promise.all([
    namesOfPerson(store, person),
    loadPairing(store, person),
    budgetsOf(parts, person),
  ]);
  return {
    person,
    name: name ?? pairing.name,
    username,
    isApproved: pairing.accounts.length > 0,
    isOwner: isOwnerByName(config.commands, pairing),
    bans: bansOf(pairing, store.now()),
    budgets,
  };
}
