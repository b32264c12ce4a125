import type { Item } from "../backend/contents.js";
import { readMeta } from "../backend/format.js";
import { configuredKind, embeddedFiles } from "../backend/open.js";
import { codeOf, messageOf, NatterError } from "../errors.js";
import { gatewayFiles } from "../gateway/files.js";
import { type FileEntry, readArchive, writeArchive } from "./archive.js";
import { checkFile, fileWriter, readFiles, rootsOf } from "./files.js";
import { type Place, withSource, withStorage } from "./place.js";
import { counted, emptyTally, readData, refill, requireTarget, type Tally } from "./stores.js";

export interface Summary {
  tally: Tally;
  files: number;
}

const countsAsFile = ({ kind }: FileEntry) => kind === "file" || kind === "link";

/** Safe beside a running bot. `isStale` says that the data had been migrated away from this store. */
export function writeBackup(place: Place, file: string): Promise<Summary & { isStale: boolean }> {
  const { setup } = place;
  return withSource(place, configuredKind(setup), "inspect", async (source) => {
    const summary = { tally: emptyTally(), files: 0, isStale: Boolean((await readMeta(source.store)).movedTo) };

    await writeArchive(file, async function* (partial) {
      // The store first: an attachment is on disk before anything refers to it, so none that is needed is missed.
      yield* counted(readData(source), summary.tally);
      for await (const entry of readFiles(rootsOf(setup), [
        partial,
        ...embeddedFiles(setup.stateDir),
        ...gatewayFiles(setup.stateDir),
      ])) {
        if (countsAsFile(entry)) summary.files += 1;
        yield entry;
      }
    });
    return summary;
  });
}

/** Changes nothing until the whole backup has been read, and every file in it has somewhere to go. */
export async function restoreBackup(place: Place, file: string, { replace }: { replace: boolean }): Promise<Summary> {
  const roots = rootsOf(place.setup);
  let files = 0;

  async function* restoreFilesAndPassItems(): AsyncIterable<Item> {
    const write = fileWriter(roots);
    for await (const entry of readArchive(file)) {
      if ("key" in entry) yield entry;
      else await write(entry);
    }
  }

  try {
    // Damage is looked for first, or a changed byte could be taken for a file that differs.
    for await (const entry of readArchive(file)) if ("root" in entry && countsAsFile(entry)) files += 1;
    for await (const entry of readArchive(file)) if ("root" in entry) await checkFile(roots, entry, replace);

    return await withStorage(place, configuredKind(place.setup), "rewrite", async (target, name) => {
      await requireTarget(target, name, () => replace);
      const tally = await refill(target, restoreFilesAndPassItems(), { command: "restore", meta: {} });
      return { tally, files };
    });
  } catch (cause) {
    if (cause instanceof NatterError || !codeOf(cause)) throw cause;
    throw new NatterError(`Cannot restore ${file} (${messageOf(cause)}).`, { code: "restore_failed", cause });
  }
}
