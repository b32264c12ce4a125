import { isDeepStrictEqual } from "node:util";
import { BoundedCache } from "../../base/bounded-cache.js";
import type { Store } from "../../storage/backend.js";
import { readHistory } from "./history.js";
import type { Progress, Session } from "./session.js";
import type { Entry } from "./transcript.js";

const MAX_CHARS = 2_000_000;

interface Known {
  fence: string | null;
  extent: Pick<Progress, "historyStart" | "unread">;
  entries: readonly Entry[];
  chars: number;
}

/**
 * The histories that this process read last, so that a session's next turn reads only what has been added.
 *
 * - Whatever changes a transcript replaces the session's fence in the same commit.
 * - A history is used again only under the fence that it was read under, or one that this process's own turns led to,
 *   as those only append. After another worker's turn or an erasure, all is read anew.
 */
export class HistoryCache {
  readonly #known = new BoundedCache<Known>(MAX_CHARS);

  /** Resolves with what `readHistory` would. */
  async read(store: Store, { key, fence, progress }: Session): Promise<Entry[]> {
    const extent = { historyStart: progress.historyStart, unread: progress.unread };
    const known = this.#known.get(key);
    const holds = fence !== null && known?.fence === fence && isDeepStrictEqual(known.extent, extent);
    const before = holds ? known : { entries: [], chars: 0 };

    const added = await readHistory(store, key, {
      ...progress,
      historyStart: extent.historyStart + before.entries.length,
    });
    const entries = [...before.entries, ...added];
    const chars = before.chars + JSON.stringify(added).length;
    this.#known.set(key, { fence, extent, entries, chars }, chars + key.length);
    return entries;
  }

  /** A commit that did no more to the transcript than append has replaced the fence. */
  noteAppend(key: string, fences: { from: string | null; to: string }): void {
    const known = this.#known.get(key);
    if (known?.fence === fences.from) known.fence = fences.to;
  }

  forget(key: string): void {
    this.#known.delete(key);
  }
}
