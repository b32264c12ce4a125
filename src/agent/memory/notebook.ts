import type { Stats } from "node:fs";
import { join } from "node:path";
import { BoundedCache } from "../../base/bounded-cache.js";
import { isGarbled } from "../../base/decoding.js";
import { oneAtATime } from "../../base/runners.js";
import { inSlices, type Steps } from "../../base/slices.js";
import { MINUTE_MS } from "../../base/time.js";
import type { Space } from "../../core/tool/context.js";
import type { Findings, SearchOptions } from "../../core/tool/memory.js";
import { listNotes } from "../space/note-files.js";
import { inspect, isSame, MAX_FILE_BYTES, readText, type Stamp, stampOf } from "../space/text-files.js";
import { MEMORY_FILE } from "../space/workspace-files.js";
import { DEFAULT_LIMIT } from "./memory.js";
import { NoteIndex } from "./note-index.js";

/** How much of everyone's notes is indexed at one time. An index takes about ten times the size of its notes. */
const MAX_INDEXED_BYTES = 8 << 20;
const NOTEBOOK_OVERHEAD_BYTES = 8 << 10;
const NOTE_OVERHEAD_BYTES = 100;
/** A quick search checks only the folders and this many of the notes last changed, until the rest are due. */
const WATCHED_NOTES = 2;
const RECHECK_MS = MINUTE_MS;

const notebooks = new BoundedCache<Notebook>(MAX_INDEXED_BYTES);

export async function searchNotes(space: Space, query: string, options: SearchOptions): Promise<Findings> {
  const notebook = notebooks.get(space.root) ?? new Notebook(space);
  const keep = () => notebooks.set(space.root, notebook, notebook.bytes + NOTEBOOK_OVERHEAD_BYTES);
  keep();
  return notebook.search(query, options).finally(keep);
}

/** Keeps one space's index in step with its files, reading only those that have changed. */
class Notebook {
  bytes = 0;
  readonly #space: Space;
  readonly #index = new NoteIndex();
  readonly #stamps = new Map<string, Stamp>();
  readonly #garbled = new Set<string>();
  #watched: [path: string, stamp: Stamp][] = [];
  #checkedAtMs = -Infinity;
  #skipped = 0;
  /** Searches run one at a time, so none sees a half-updated index. */
  readonly #inOrder = oneAtATime();

  constructor(space: Space) {
    this.#space = space;
  }

  search(query: string, { limit = DEFAULT_LIMIT, quick = false }: SearchOptions): Promise<Findings> {
    return this.#inOrder(async () => {
      if (!quick || (await inSlices(this.#looksStale()))) await inSlices(this.#catchUp());
      const hits = await inSlices(this.#index.search(query, limit));
      return { hits, searched: this.#stamps.size, skipped: this.#skipped, unread: 0, garbled: [...this.#garbled] };
    });
  }

  #inspect(path: string): Stats | undefined {
    return inspect(join(this.#space.root, path));
  }

  *#looksStale(): Steps<boolean> {
    if (performance.now() - this.#checkedAtMs > RECHECK_MS) return true;
    for (const [path, stamp] of this.#watched) {
      if (!isSame(stamp, stampOf(this.#inspect(path)))) return true;
      yield;
    }
    return false;
  }

  *#put(path: string, text: string): Steps {
    if (isGarbled(text)) this.#garbled.add(path);
    else this.#garbled.delete(path);
    yield* this.#index.put(path, text);
    yield;
  }

  *#catchUp(): Steps {
    const { notes, folders } = yield* listNotes(this.#space);
    const watched: [string, Stamp][] = [];
    for (const path of [...folders, MEMORY_FILE]) {
      watched.push([path, stampOf(this.#inspect(path))]);
      yield;
    }

    const found = [];
    for (const path of notes) {
      const info = this.#inspect(path);
      if (info) found.push({ path, stamp: stampOf(info), size: info.size, changedAtMs: info.mtimeMs });
      yield;
    }

    this.bytes = 0;
    const kept = new Map<string, Stamp>();
    for (const { path, stamp, size } of found.sort((a, b) => b.changedAtMs - a.changedAtMs)) {
      const bytes = this.bytes + Math.min(size, MAX_FILE_BYTES) + NOTE_OVERHEAD_BYTES;
      if (bytes > MAX_INDEXED_BYTES) break;
      this.bytes = bytes;
      kept.set(path, stamp);
    }

    for (const path of this.#stamps.keys()) {
      if (kept.has(path)) continue;
      yield* this.#put(path, "");
      this.#stamps.delete(path);
    }
    for (const [path, stamp] of kept) {
      if (isSame(this.#stamps.get(path), stamp)) continue;
      yield* this.#put(path, readText(this.#space, path) ?? "");
      this.#stamps.set(path, stamp);
    }

    this.#watched = [...watched, ...[...kept].slice(0, WATCHED_NOTES)];
    this.#skipped = found.length - kept.size;
    this.#checkedAtMs = performance.now();
  }
}
