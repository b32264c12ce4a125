import { setImmediate as nextTick } from "node:timers/promises";
import { type Logger, logFault } from "../../base/logging/logger.js";
import { oneAtATime } from "../../base/runners.js";
import { inSlices } from "../../base/slices.js";
import { SECOND_MS, waitAtMost } from "../../base/time.js";
import type { Findings, Hit, SearchOptions } from "../../core/tool/memory.js";
import { DEFAULT_LIMIT } from "../memory/memory.js";
import { NoteIndex } from "../memory/note-index.js";
import type { Mount, OpenMount } from "../space/mount.js";
import { isSame, type Stamp, stampOf } from "../space/text-files.js";
import { type DocumentFile, inspectIn, listDocuments, searchableOf } from "./documents.js";

const MAX_INDEXED_CHARS = 64 << 20;
/** `memory_search` checks a folder of this many files for changes each time. Any other search does so only when due. */
const FEW_FILES = 500;
const RECHECK_MS = 30 * SECOND_MS;
/** From the start of an update, searches wait this long for it. After that they make do with what has been read. */
const MAX_WAIT_MS = { quick: 300, thorough: 20 * SECOND_MS };

interface Options {
  log: Logger;
  /** Ends the reading for good. */
  signal: AbortSignal;
  maxChars?: number;
}

/**
 * The index of one knowledge folder, which all conversations share.
 *
 * One update runs at a time, and it reads only what has changed. Searches pass between its documents, so a slow PDF holds
 * up none. The file behind each hit is checked before the hit is returned: text that was changed, removed or made private is
 * never quoted, however old the index is.
 */
export class FolderIndex {
  readonly #options: Required<Options>;
  readonly #index = new NoteIndex();
  readonly #known = new Map<string, { stamp: Stamp; chars: number }>();
  readonly #inOrder = oneAtATime();
  #updating: { done: Promise<void>; sinceMs: number } | undefined;
  #checkedAtMs = -Infinity;
  #skipped = 0;
  #unread = 0;

  constructor(options: Options) {
    this.#options = { maxChars: MAX_INDEXED_CHARS, ...options };
  }

  async search(folder: Mount, query: string, { limit = DEFAULT_LIMIT, quick }: SearchOptions): Promise<Findings> {
    const mount = folder.open();
    const find = () => this.#inOrder(() => inSlices(this.#index.search(query, limit)));
    const catchUp = () => {
      const done = this.update(folder);
      const waitedMs = performance.now() - (this.#updating?.sinceMs ?? 0);
      return waitAtMost(Math.max(0, MAX_WAIT_MS[quick ? "quick" : "thorough"] - waitedMs), done);
    };

    const isDue = performance.now() - this.#checkedAtMs > RECHECK_MS || (!quick && this.#known.size <= FEW_FILES);
    if (isDue || this.#updating) await catchUp();
    let hits = await find();
    if (!hits.every((hit) => this.#isCurrent(mount, hit))) {
      await catchUp();
      // A file that was read within moments of its last change has no stamp to compare.
      const wasJustRead = ({ path }: Hit) => this.#known.get(path)?.stamp === undefined && inspectIn(mount, path);
      hits = (await find()).filter((hit) => this.#isCurrent(mount, hit) || wasJustRead(hit));
    }

    return {
      hits: hits.map((hit) => ({ ...hit, isShared: true })),
      searched: this.#known.size,
      skipped: this.#skipped,
      unread: this.#unread,
      garbled: [],
    };
  }

  /** Joins the update that is running, or starts one. It never rejects. */
  update(folder: Mount): Promise<void> {
    const { log, signal } = this.#options;
    this.#updating ??= {
      sinceMs: performance.now(),
      done: this.#readChanges(folder)
        .catch((error) => (signal.aborted ? undefined : logFault(log, error, `indexing ${folder.path}`)))
        .finally(() => {
          this.#updating = undefined;
        }),
    };
    return this.#updating.done;
  }

  #isCurrent(mount: OpenMount, { path }: Hit): boolean {
    return isSame(this.#known.get(path)?.stamp, stampOf(inspectIn(mount, path)));
  }

  async #readChanges(folder: Mount): Promise<void> {
    const { log, maxChars } = this.#options;
    const startMs = performance.now();
    const mount = folder.open();
    const files = await inSlices(listDocuments(mount, folder.at));

    const stamps = new Map(files.map(({ path, stamp }) => [path, stamp]));
    for (const [path, { stamp }] of this.#known) if (!isSame(stamp, stamps.get(path))) await this.#forget(path);

    let [chars, skipped] = [0, 0];
    this.#unread = files.length - this.#known.size;
    for (const file of files) {
      if (chars < maxChars) {
        chars += this.#known.get(file.path)?.chars ?? (await this.#read(mount, file));
        continue;
      }
      skipped += 1;
      if (this.#known.has(file.path)) await this.#forget(file.path);
    }

    if (skipped > 0 && this.#skipped === 0) {
      log.warn(`${folder.path} holds too much text for one index, so its ${skipped} oldest files are not searched.`);
    }
    this.#skipped = skipped;
    this.#unread = 0;
    this.#checkedAtMs = startMs;
  }

  /** Resolves with the length of its text. */
  async #read(mount: OpenMount, file: DocumentFile): Promise<number> {
    const { text, fault } = await searchableOf(mount, file, this.#options.signal);
    if (fault) this.#options.log.warn(fault);
    await this.#put(file.path, text);
    this.#known.set(file.path, { stamp: file.stamp, chars: text.length });
    this.#unread -= 1;
    return text.length;
  }

  async #forget(path: string): Promise<void> {
    await this.#put(path, "");
    this.#known.delete(path);
  }

  async #put(path: string, text: string): Promise<void> {
    // Small files would otherwise follow one another with no turn of the event loop.
    await nextTick();
    this.#options.signal.throwIfAborted();
    await this.#inOrder(() => inSlices(this.#index.put(path, text)));
  }
}
