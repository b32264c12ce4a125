import { lazily } from "../../base/lazily.js";
import type { Logger } from "../../base/logging/logger.js";
import type { Memory } from "../../core/tool/memory.js";
import type { Mount } from "../space/mount.js";
import type { FolderIndex } from "./folder-index.js";

const loadIndexing = lazily(() => import("./folder-index.js"));

/** One index for each knowledge folder, whichever agents and conversations use it. It outlasts changes of configuration. */
export class KnowledgeIndexes {
  readonly #byPath = new Map<string, FolderIndex>();
  readonly #closing = new AbortController();
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  searchesOf(folders: readonly Mount[]): Memory["search"][] {
    return folders.map(
      (folder) =>
        async (query, options = {}) =>
          (await this.#indexOf(folder)).search(folder, query, options),
    );
  }

  /** Reads the agents' folders ahead of the first question. */
  async prepare(agents: Iterable<{ knowledge: readonly Mount[] }>): Promise<void> {
    for (const folder of [...agents].flatMap(({ knowledge }) => knowledge)) {
      await (await this.#indexOf(folder)).update(folder);
    }
  }

  close(): void {
    this.#closing.abort();
  }

  async #indexOf({ path }: Mount): Promise<FolderIndex> {
    const { FolderIndex } = await loadIndexing();
    const index = this.#byPath.get(path) ?? new FolderIndex({ log: this.#log, signal: this.#closing.signal });
    this.#byPath.set(path, index);
    return index;
  }
}
