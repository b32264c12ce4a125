import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { codeOf, messageOf, NatterError } from "../base/errors.js";
import { pause, SECOND_MS } from "../base/time.js";
import { writeWhole } from "../base/write-whole.js";
import type { Store } from "./backend.js";
import { META, type Meta, readMeta } from "./format.js";

// A store that has lost its data looks like a new one, so the state folder keeps a note of the store that was last used.
// The id tells that store from any other, and the checkpoint, a counter that only rises, tells it from its own past.
// The note is always written after the store, so a crash can leave it behind the store but never ahead.

const CHECKPOINT_EVERY_MS = 10 * SECOND_MS;

const storeNote = z.object({ kind: z.enum(["sqlite", "redis"]), id: z.string(), checkpoint: z.int() });

export type StoreNote = z.output<typeof storeNote>;

export const storeNoteFile = (stateDir: string) => join(stateDir, "store.json");

/** Where a restore gathers its files. It is there only while one runs, or after one was killed. */
export const stagingFolder = (stateDir: string) => join(stateDir, "restore.partial");

/** A note that is not there, or cannot be understood, says nothing against any store. */
export async function readStoreNote(stateDir: string): Promise<StoreNote | undefined> {
  try {
    return storeNote.parse(JSON.parse(await readFile(storeNoteFile(stateDir), "utf8")));
  } catch {
    return undefined;
  }
}

export async function writeStoreNote(stateDir: string, note: StoreNote): Promise<void> {
  await writeWhole(storeNoteFile(stateDir), `${JSON.stringify(note)}\n`, 0o600).catch((cause) => {
    const message = `Cannot keep state in ${stateDir} (${codeOf(cause) ?? messageOf(cause)}). Check that it is a folder this user can write.`;
    throw new NatterError(message, { code: "state_unusable", cause });
  });
}

/** Says what is wrong with a store that is not the one in the note. */
export function findStoreFault(left: StoreNote, kind: StoreNote["kind"], meta: Meta): NatterError | undefined {
  if (meta.replaces === left.id) return undefined;
  if (kind !== left.kind) {
    return left.kind === "redis"
      ? storeLost("This bot keeps its data in Redis, but no Redis is configured", "Set REDIS_URL")
      : storeLost("This bot keeps its data in SQLite, and Redis holds other data", "Unset REDIS_URL");
  }
  if (kind === "sqlite") {
    // Only a person puts another database in the state folder, so any that holds data is accepted.
    return meta.format ? undefined : storeLost("This bot's database, natter.db, is gone or empty", "Put it back");
  }
  const remedy = "Check REDIS_URL and queue.prefix, and bring back Redis's own files if you have them";
  if (!meta.format) return storeLost("Redis is empty, though this bot left its data there", remedy);
  if (meta.id !== left.id) return storeLost("Redis holds other data than this bot left there", remedy);
  const isOlder = Number(meta.checkpoint ?? 0) < left.checkpoint;
  return isOlder ? storeLost("Redis has gone back to an older copy of this bot's data", remedy) : undefined;
}

function storeLost(problem: string, remedy: string): NatterError {
  return new NatterError(
    `${problem}. Natter does not serve like this, as reminders would be missing and spent budgets open again. ` +
      `${remedy}, or run \`natter restore <backup> --replace\`. To go on with what is there now, start once with --fresh.`,
    { code: "store_lost" },
  );
}

/** Gives a store an id if it has none. Of processes that start together, one succeeds and the others take its id. */
export async function claimId(store: Store, { id }: Meta): Promise<string> {
  if (id) return id;
  await store.commit({
    guards: [{ record: META, field: "id", equals: null }],
    changes: [{ op: "set", record: META, fields: { id: randomUUID() } }],
  });
  return claimId(store, await readMeta(store));
}

/**
 * Raises the store's checkpoint every few seconds, and returns what stops that. The note and `onSettled` stay one
 * checkpoint behind until then, so that a failover that loses a moment's writes does not take the bot down.
 */
export function keepCheckpoints(
  store: Store,
  { stateDir, note, onSettled }: { stateDir: string; note: StoreNote; onSettled(note: StoreNote): void },
): () => Promise<void> {
  const stopping = new AbortController();
  let latest = note.checkpoint;
  let writing = Promise.resolve();

  async function raiseNote(checkpoint: number): Promise<void> {
    const written = await readStoreNote(stateDir);
    if (written?.id !== note.id || written.checkpoint >= checkpoint) return;
    // On a full disk the note stays as it was, which is still true.
    await writeStoreNote(stateDir, { ...note, checkpoint }).catch(() => {});
  }

  async function advance(): Promise<void> {
    await store.commit({ changes: [{ op: "add", record: META, amounts: { checkpoint: 1 } }] });
    const reached = Number((await readMeta(store)).checkpoint);
    const checkpoint = Math.min(latest, reached);
    latest = reached;
    onSettled({ ...note, checkpoint });
    writing = writing.then(() => raiseNote(checkpoint));
  }

  void (async () => {
    while (!stopping.signal.aborted) {
      // The store reports its own faults.
      await advance().catch(() => {});
      await pause(CHECKPOINT_EVERY_MS, stopping.signal);
    }
  })();

  return () => {
    stopping.abort();
    return writing.then(() => raiseNote(latest));
  };
}
