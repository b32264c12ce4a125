import { createHash, randomUUID } from "node:crypto";
import { join } from "node:path";
import { codeOf, messageOf, NatterError } from "../../base/errors.js";
import type { Item } from "../../storage/contents.js";
import { configuredKind } from "../../storage/open.js";
import { Staging, settleRestore } from "../../storage/staging.js";
import { type FileEntry, readArchive } from "./archive.js";
import { countsAsFile, type Summary } from "./backup.js";
import { checkFile, destinationFinder, rootsOf } from "./files.js";
import { type TransferContext, withTarget } from "./open.js";
import { refill, requireTarget } from "./stores.js";

/** Where a file goes whose own path is longer than this system takes, as it can be when its folder has moved. */
export const longPathsFolder = (stateDir: string) => join(stateDir, "long-paths");

/** Either puts the whole backup in place, or changes nothing. `setAside` counts the files in `longPathsFolder`. */
export async function restoreBackup(
  context: TransferContext,
  file: string,
  { replace }: { replace: boolean },
): Promise<Summary & { setAside?: number }> {
  const { stateDir } = context.setup;
  const destinationOf = destinationFinder(rootsOf(context.setup));
  const counts: { files: number; setAside?: number } = { files: 0 };

  async function stageFile(staging: Staging, entry: FileEntry): Promise<void> {
    const destination = await destinationOf(entry);
    if (destination) return staging.add(destination, entry);
    if (entry.kind === "folder") return;

    const origin = `${entry.root}/${entry.path}\n`;
    const aside = join(longPathsFolder(stateDir), createHash("sha256").update(origin).digest("hex").slice(0, 16));
    await staging.add(aside, entry);
    if (entry.kind === "bytes") return;
    counts.setAside = (counts.setAside ?? 0) + 1;
    await staging.addText(`${aside}.path`, origin);
  }

  async function* stageFilesAndPassItems(staging: Staging): AsyncIterable<Item> {
    for await (const entry of readArchive(file)) {
      if ("key" in entry) yield entry;
      else await stageFile(staging, entry);
    }
  }

  try {
    // Damage is looked for first, or a changed byte could be taken for a file that differs.
    // The data keeps the backup's format, and an older one is migrated when it is next opened.
    let format: string | undefined;
    for await (const entry of readArchive(file, (found) => (format = String(found)))) {
      if ("root" in entry && countsAsFile(entry)) counts.files += 1;
    }
    for await (const entry of readArchive(file)) {
      if ("key" in entry || entry.kind === "bytes") continue;
      const destination = await destinationOf(entry);
      if (destination) await checkFile(destination, entry, replace);
    }

    return await withTarget(context, configuredKind(context.setup), async (target) => {
      await settleRestore(stateDir, target);
      await requireTarget(target, () => replace);
      const id = randomUUID();
      try {
        const staging = await Staging.begin(stateDir, id);
        const beforeSwap = () => staging.putInPlace();
        const tally = await refill(target, stageFilesAndPassItems(staging), { meta: { id, format }, beforeSwap });
        return { tally, ...counts };
      } finally {
        await settleRestore(stateDir, target);
      }
    });
  } catch (cause) {
    if (cause instanceof NatterError || !codeOf(cause)) throw cause;
    throw new NatterError(`Cannot restore ${file} (${messageOf(cause)}).`, { code: "restore_failed", cause });
  }
}
