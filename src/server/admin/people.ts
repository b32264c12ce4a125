import { NatterError } from "../../base/errors.js";
import { erase } from "../../chat/people/erase.js";
import { addSpend, spendOf } from "../../core/provider/usage.js";
import { type Holdings, isEmpty, readHoldings } from "../../state/erasure/holdings.js";
import { readErased } from "../../state/people/erased.js";
import { newErasure } from "../../state/people/erasures.js";
import { transcriptLength } from "../../state/sessions/transcript.js";
import type { Store } from "../../storage/backend.js";
import type { Handlers } from "../api/dispatch.js";
import { Downloads } from "./downloads.js";
import { listPeople, readPersonRow } from "./people-list.js";
import { requireSession } from "./sessions.js";

const downloads = new Downloads();

export const PEOPLE: Handlers<"people.list" | "people.get" | "people.export" | "people.erase" | "sessions.delete"> = {
  "people.list": ({ parts }, query) => listPeople(parts, query),

  async "people.get"({ parts }, { person }) {
    const { store } = parts;
    const [holdings, { atMs: erasedAtMs, review }] = await Promise.all([
      readHoldings(store, person),
      readErased(store, person),
    ]);
    const row = await readPersonRow(parts, person);
    if (isEmpty(holdings) && erasedAtMs === undefined && row.bans.length === 0) refuse(person);
    const { name, ownSessions, sharedSessions, files, jobs, spend: lines } = holdings;
    const spend = lines.reduce((total, line) => addSpend(line.spend, total), spendOf([]));
    return {
      ...row,
      name,
      ownSessions,
      sharedSessions,
      files: files.length,
      jobs: jobs.length,
      spend,
      erasedAtMs,
      review,
    };
  },

  async "people.export"({ parts }, { person, next }) {
    if (next !== undefined) return downloads.resume(next);
    const { exportPerson } = await import("./export.js");
    return downloads.start(exportPerson(parts, await requireHoldings(parts.store, person)));
  },

  /** Also for somebody of whom nothing is stored yet, as the bot could still read their messages in a thread. */
  async "people.erase"({ parts, signal }, { person }) {
    const hadData = !isEmpty(await readHoldings(parts.store, person));
    await erase(parts, newErasure({ person }), signal);
    return { hadData, review: (await readErased(parts.store, person)).review };
  },

  async "sessions.delete"(call, { key }) {
    // A session in which only heartbeats have run has a transcript, and no other sign of itself.
    if ((await transcriptLength(call.parts.store, key)) === 0) await requireSession(call, key);
    await erase(call.parts, newErasure({ session: key }), call.signal);
    return {};
  },
};

async function requireHoldings(store: Store, person: string): Promise<Holdings> {
  const holdings = await readHoldings(store, person);
  return isEmpty(holdings) ? refuse(person) : holdings;
}

function refuse(person: string): never {
  throw new NatterError(`Nothing is stored of ${person}. \`natter people list\` shows who is known.`, {
    code: "no_such_person",
  });
}
