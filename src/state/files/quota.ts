import { createHash } from "node:crypto";
import { constants, open, unlink } from "node:fs/promises";
import { resolve } from "node:path";
import { codeOf } from "../../base/errors.js";
import { type InOrder, oneAtATime } from "../../base/runners.js";
import type { Change, Store } from "../../storage/backend.js";
import { type KeptFile, nameKeptFile, POOLS, type Pool, parseKeptFile, weightOf } from "../kept-file.js";
import { hasUnsent } from "../outbox/outbox.js";
import { undeliveredIn } from "../outbox/undelivered.js";
import { isBusy } from "../sessions/inbox.js";
import { keptBytesKey, keptFileKey, personFilesKey, poolFilesKey } from "./keys.js";

// Invariants:
// - A file is entered in the store before it is written, and removed from disk before its entry. A crash can leave an
//   entry with no file, which is evicted in its turn. Only a copy for the outbox is entered just after it is written.
// - Only files with an entry are ever removed.
// - A pool's total is guarded by the store, so it holds across processes. A sender's share is checked by one task at a
//   time in each process, so several processes can each pass it by one file, until that sender's next.

const PAGE_SIZE = 100;
/** The file is missing, or something other than a file has taken its place. */
const NOT_THERE = ["ENOENT", "ENOTDIR", "EISDIR", "ELOOP", "ENXIO"];

export interface Disk {
  store: Store;
  stateDir: string;
}

interface Terms {
  quota: { perSenderBytes: number; totalBytes: number };
  /** When the turn that stores the file began. What its session has stored since then is still needed. */
  turnStartedAtMs: number;
}

/** Whose a file is, and the terms on which it is kept. */
export type Claim = Terms & Pick<KeptFile, "person" | "session">;

const queues = new WeakMap<Store, InOrder>();

/**
 * Makes room for a file by evicting the oldest of its pool, enters it, and calls `write`. Keeping the same file again
 * only makes it the newest. Resolves with `undefined`, and writes nothing, if no room can be made.
 */
export async function keepFile(
  disk: Disk,
  file: KeptFile,
  terms: Terms,
  write: () => Promise<void>,
): Promise<KeptFile | undefined> {
  const inOrder = queues.get(disk.store) ?? oneAtATime();
  queues.set(disk.store, inOrder);
  if (!(await inOrder(() => reserve(disk, file, terms)))) return undefined;
  await write();
  return file;
}

/** Removes a file and gives its room back. It may have gone already. */
export async function releaseFile({ store, stateDir }: Disk, file: KeptFile): Promise<void> {
  await unlink(resolve(stateDir, file.path)).catch(unlessNotThere);
  await forget(store, file);
}

/**
 * Removes all that is kept for a person, in any chat, or for a session, from anyone. With both, what fits both. A file
 * that `stays` only stops counting.
 */
export async function eraseFiles(
  disk: Disk,
  owner: { person: string; session?: string } | { person?: undefined; session: string },
  stays?: (file: KeptFile) => boolean,
): Promise<void> {
  for (const file of await filesOf(disk.store, owner.person)) {
    if (owner.session !== undefined && owner.session !== file.session) continue;
    await (stays?.(file) ? forget(disk.store, file) : releaseFile(disk, file));
  }
}

/** A person's files in every pool, or everybody's. */
export async function filesOf(store: Store, person?: string): Promise<KeptFile[]> {
  return (await Promise.all(POOLS.map((pool) => listFiles(store, pool, person)))).flat();
}

/** Evicts the files that were last stored before a time, unless a turn or an unsent reply may need them. */
export async function expireFiles(disk: Disk, beforeMs: number, pace: () => Promise<void>): Promise<void> {
  const { store } = disk;
  for (const pool of POOLS) {
    for (let spared = 0; ; await pace()) {
      const [name] = await store.members(poolFilesKey({ pool }), { from: spared, limit: 1 });
      if (name === undefined || Number((await store.get(keptFileKey({ file: name }))).keptAtMs) >= beforeMs) break;
      const file = parseKeptFile(name);
      if ((await isBusy(store, file.session)) || (file.outbox && (await hasUnsent(store, file.outbox)))) spared += 1;
      else await evict(disk, file);
    }
  }
}

/** The files of a pool, or one person's files in it, the oldest first. */
export async function listFiles(store: Store, pool: Pool, person?: string): Promise<KeptFile[]> {
  const index = person === undefined ? poolFilesKey({ pool }) : personFilesKey({ pool, person });
  return (await store.members(index)).map(parseKeptFile);
}

async function reserve(disk: Disk, file: KeptFile, terms: Terms): Promise<boolean> {
  const { store } = disk;
  const { pool } = file;
  const record = keptFileKey({ file: nameKeptFile(file) });
  const weight = weightOf(file);

  // A guard fails only if another process has been quicker.
  for (;;) {
    const { keptAtMs = null } = await store.get(record);
    const guards = [{ record, field: "keptAtMs", equals: keptAtMs }];
    const changes = enter(file, store.now());
    if (keptAtMs !== null) {
      if (await store.commit({ guards, changes })) return true;
      continue;
    }

    const victims = await chooseVictims(store, file, terms);
    if (!victims) return false;
    for (const victim of victims) await evict(disk, victim);

    const hasRoom = { record: keptBytesKey(), sumOf: [pool], atMost: terms.quota.totalBytes - weight };
    const count: Change = { op: "add", record: keptBytesKey(), amounts: { [pool]: weight } };
    if (await store.commit({ guards: [...guards, hasRoom], changes: [...changes, count] })) return true;
  }
}

/**
 * The oldest files that must go for this one to fit: first the sender's own. `undefined` if too few may go.
 * A refused copy goes only for the total and after all else, so that a few closed chats cannot stop everybody's files.
 */
async function chooseVictims(store: Store, file: KeptFile, terms: Terms): Promise<KeptFile[] | undefined> {
  const { pool, person } = file;
  const { perSenderBytes, totalBytes } = terms.quota;
  if (weightOf(file) > Math.min(perSenderBytes, totalBytes)) return undefined;

  const [own, totals] = await Promise.all([listFiles(store, pool, person), store.get(keptBytesKey())]);
  const isRefused = refusalFinder(store);
  async function* inOrder(files: Iterable<KeptFile> | AsyncIterable<KeptFile>, { takesRefused = false } = {}) {
    const refused: KeptFile[] = [];
    for await (const other of files) {
      if (await isNeeded(store, other, file.session, terms)) continue;
      if (await isRefused(other)) refused.push(other);
      else yield other;
    }
    if (takesRefused) yield* refused;
  }
  const shortages = [
    { candidates: inOrder(own), excess: own.reduce((sum, other) => sum + weightOf(other), 0) - perSenderBytes },
    {
      candidates: inOrder(oldestFirst(store, pool), { takesRefused: true }),
      excess: Number(totals[pool] ?? 0) - totalBytes,
    },
  ];

  const victims = new Map<string, KeptFile>();
  let growth = weightOf(file);
  for (const { candidates, excess } of shortages) {
    if (excess + growth <= 0) continue;
    for await (const other of candidates) {
      if (victims.has(other.path)) continue;
      victims.set(other.path, other);
      growth -= weightOf(other);
      if (excess + growth <= 0) break;
    }
    if (excess + growth > 0) return undefined;
  }
  return [...victims.values()];
}

async function* oldestFirst(store: Store, pool: Pool): AsyncGenerator<KeptFile> {
  for (let from = 0; ; from += PAGE_SIZE) {
    const page = await store.members(poolFilesKey({ pool }), { from, limit: PAGE_SIZE });
    yield* page.map(parseKeptFile);
    if (page.length < PAGE_SIZE) return;
  }
}

/** A turn that runs or waits in another session may use any file of that session. */
async function isNeeded(store: Store, file: KeptFile, ownSession: string, terms: Terms): Promise<boolean> {
  if (file.outbox && (await hasUnsent(store, file.outbox))) return true;
  if (file.session !== ownSession) return isBusy(store, file.session);
  const { keptAtMs } = await store.get(keptFileKey({ file: nameKeptFile(file) }));
  return Number(keptAtMs) >= terms.turnStartedAtMs;
}

/** Makes a function that tells whether a file belongs to an undelivered reply. It reads each chat's list once. */
function refusalFinder(store: Store): (file: KeptFile) => Promise<boolean> {
  const pathsByChat = new Map<string, Set<string>>();
  return async ({ outbox, path }) => {
    if (!outbox) return false;
    const chat = JSON.stringify(outbox);
    if (!pathsByChat.has(chat)) {
      const files = (await undeliveredIn(store, outbox)).flatMap(({ item }) => item.files ?? []);
      pathsByChat.set(chat, new Set(files.map(({ kept }) => kept.path)));
    }
    return pathsByChat.get(chat)?.has(path) === true;
  };
}

/** A file that somebody has changed or replaced is theirs now. It stays, and no longer counts. */
async function evict(disk: Disk, file: KeptFile): Promise<void> {
  const isOurs = !file.digest || (await isUnchanged(resolve(disk.stateDir, file.path), file).catch(unlessNotThere));
  await (isOurs ? releaseFile(disk, file) : forget(disk.store, file));
}

async function isUnchanged(path: string, { sizeBytes, digest }: KeptFile): Promise<boolean> {
  const handle = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const info = await handle.stat();
    if (!info.isFile() || info.size !== sizeBytes) return false;
    const hash = createHash("sha256");
    for await (const chunk of handle.createReadStream({ autoClose: false })) hash.update(chunk);
    return hash.digest("hex") === digest;
  } finally {
    await handle.close();
  }
}

function unlessNotThere(error: unknown): undefined {
  if (!NOT_THERE.some((code) => code === codeOf(error))) throw error;
}

const indexesOf = ({ pool, person }: KeptFile) => [poolFilesKey({ pool }), personFilesKey({ pool, person })];

function enter(file: KeptFile, atMs: number): Change[] {
  const member = nameKeptFile(file);
  return [
    { op: "set", record: keptFileKey({ file: member }), fields: { keptAtMs: String(atMs) } },
    ...indexesOf(file).map((index): Change => ({ op: "index", index, member, score: atMs })),
  ];
}

/** The guard keeps two processes that remove the same file from both taking it off the total. */
async function forget(store: Store, file: KeptFile): Promise<void> {
  const member = nameKeptFile(file);
  const record = keptFileKey({ file: member });
  const { keptAtMs = null } = await store.get(record);
  const weight = keptAtMs === null ? 0 : weightOf(file);
  await store.commit({
    guards: [{ record, field: "keptAtMs", equals: keptAtMs }],
    changes: [
      { op: "delete", record },
      ...indexesOf(file).map((index): Change => ({ op: "unindex", index, member })),
      { op: "add", record: keptBytesKey(), amounts: { [file.pool]: -weight } },
    ],
  });
}
