import type { Change, Store } from "../backend/backend.js";
import { changesFor, type Item, type OpenedBackend } from "../backend/contents.js";
import { META, type Meta, readMeta, requireKnownFormat, requireWhole, writeMeta } from "../backend/format.js";
import { isLeaseRecord } from "../backend/lease.js";
import { NatterError } from "../errors.js";

export type Storage = Pick<OpenedBackend<unknown>, "store" | "contents">;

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

export async function requireSource({ store }: Storage, name: string): Promise<void> {
  const meta = await readMeta(store);
  requireWhole(meta);
  if (meta.format === undefined) throw nothingIn(name);
}

export const nothingIn = (name: string) => new NatterError(`${name} holds no data of Natter's.`, { code: "no_state" });

/** Refuses a store whose data would be missed, unless `isExpendable` says otherwise. */
export async function requireTarget(target: Storage, name: string, isExpendable: (meta: Meta) => boolean) {
  const meta = await readMeta(target.store);
  if (meta.unfinished || isExpendable(meta)) return;
  requireKnownFormat(Number(meta.format ?? 0));
  if (!(await hasData(target))) return;
  throw new NatterError(`${name} already holds data. To discard it, add --replace. Nothing was changed.`, {
    code: "state_exists",
  });
}

/** Replaces all that a store holds. If this is broken off, no bot starts on the store until the command is run again. */
export async function refill(
  target: Storage,
  items: AsyncIterable<Item>,
  { command, meta }: { command: string; meta: Meta },
): Promise<Tally> {
  await writeMeta(target.store, { unfinished: command });
  await target.contents.clear(META);
  const tally = emptyTally();
  await commitAll(target.store, counted(items, tally));
  await writeMeta(target.store, meta);
  return tally;
}

async function commitAll(store: Store, items: AsyncIterable<Item>): Promise<void> {
  let changes: Change[] = [];
  let chars = 0;
  for await (const item of items) {
    changes.push(...changesFor(item, store.now()));
    chars += JSON.stringify(item).length;
    if (changes.length < CHANGES_PER_COMMIT && chars < CHARS_PER_COMMIT) continue;
    await store.commit({ changes });
    [changes, chars] = [[], 0];
  }
  await store.commit({ changes });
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
