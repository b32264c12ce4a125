import { NatterError } from "../../base/errors.js";
import type { Change } from "../../storage/backend.js";
import { type Apply, changesFor, type Item, type OpenedBackend } from "../../storage/contents.js";
import { FORMAT_VERSION, META, type Meta, readMeta, requireKnownFormat, requireWhole } from "../../storage/format.js";
import { readStoreNote, writeStoreNote } from "../../storage/identity.js";
import { isLeaseRecord } from "../../storage/lease.js";
import type { BackendKind } from "../../storage/open.js";

export interface Storage extends Pick<OpenedBackend<unknown>, "store" | "contents"> {
  kind: BackendKind;
  /** What messages call it. */
  name: string;
  stateDir: string;
}

export type Tally = Record<Item["kind"], number>;

const CHANGES_PER_COMMIT = 500;
const CHARS_PER_COMMIT = 1 << 20;

/** The bot's data at one instant, without what only describes this store or the processes on it. */
export async function* readData({ contents }: Storage): AsyncIterable<Item> {
  for await (const item of contents.read()) {
    if (item.kind !== "record" || !(item.key === META || isLeaseRecord(item.key))) yield item;
  }
}

async function hasData(storage: Storage): Promise<boolean> {
  for await (const _ of readData(storage)) return true;
  return false;
}

export async function requireSource({ store, name }: Storage): Promise<void> {
  const meta = await readMeta(store);
  requireWhole(meta);
  if (meta.format === undefined) throw nothingIn(name);
}

export const nothingIn = (name: string) => new NatterError(`${name} holds no data of Natter's.`, { code: "no_state" });

/** Refuses a store whose data would be missed, unless `isExpendable` says otherwise. */
export async function requireTarget(target: Storage, isExpendable: (meta: Meta) => boolean) {
  const meta = await readMeta(target.store);
  if (meta.unfinished || isExpendable(meta)) return;
  requireKnownFormat(Number(meta.format ?? 0));
  if (!(await hasData(target))) return;
  throw new NatterError(`${target.name} already holds data. To discard it, add --replace. Nothing was changed.`, {
    code: "state_exists",
  });
}

/** Replaces all that a store holds in one step, or leaves it as it was. `beforeSwap` runs once all is staged. */
export async function refill(
  { store, contents, kind, stateDir }: Storage,
  items: AsyncIterable<Item>,
  { meta, beforeSwap }: { meta: Meta & { id: string }; beforeSwap?(): Promise<void> },
): Promise<Tally> {
  const left = await readStoreNote(stateDir);
  const fields = { ...meta, format: meta.format ?? String(FORMAT_VERSION), replaces: left?.id ?? null };
  const tally = emptyTally();

  await contents.replace(async (apply) => {
    await apply([{ op: "set", record: META, fields }]);
    await applyAll(apply, counted(items, tally), () => store.now());
    await beforeSwap?.();
  });
  if ((await readMeta(store)).id !== meta.id) {
    const message = "The store lost the new data while it was being written. Nothing was changed. Try again.";
    throw new NatterError(message, { code: "staging_lost", retryable: true });
  }
  // The data is in place, and `replaces` lets the next start write the note if this cannot.
  await writeStoreNote(stateDir, { kind, id: meta.id, checkpoint: 0 }).catch(() => {});
  return tally;
}

async function applyAll(apply: Apply, items: AsyncIterable<Item>, now: () => number): Promise<void> {
  let changes: Change[] = [];
  let chars = 0;
  for await (const item of items) {
    changes.push(...changesFor(item, now()));
    chars += JSON.stringify(item).length;
    if (changes.length < CHANGES_PER_COMMIT && chars < CHARS_PER_COMMIT) continue;
    await apply(changes);
    [changes, chars] = [[], 0];
  }
  await apply(changes);
}

export const emptyTally = (): Tally => ({ record: 0, log: 0, index: 0 });

/** Passes items on, and counts records, log entries and index members as it does. */
export async function* counted(items: AsyncIterable<Item>, tally: Tally): AsyncIterable<Item> {
  for await (const item of items) {
    tally[item.kind] += item.kind === "record" ? 1 : (item.kind === "log" ? item.values : item.members).length;
    yield item;
  }
}

export function describeTally({ record, log, index }: Tally): string {
  return `${record} records, ${log} log entries and ${index} index entries`;
}
