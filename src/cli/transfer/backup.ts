import { join } from "node:path";
import { NatterError } from "../../base/errors.js";
import { gatewayFiles } from "../../server/gateway-files.js";
import { UNTIDY } from "../../state/files/paths.js";
import { unappliedFolder } from "../../state/files/unapplied.js";
import { withoutLogins } from "../../state/mcp/logins.js";
import { readMeta } from "../../storage/format.js";
import { stagingFolder, storeNoteFile } from "../../storage/identity.js";
import { configuredKind, embeddedFiles } from "../../storage/open.js";
import { isHalfRestored } from "../../storage/staging.js";
import { type FileEntry, writeArchive } from "./archive.js";
import { despiteCommands } from "./closed.js";
import { readFiles, rootsOf } from "./files.js";
import { type TransferContext, withSource } from "./open.js";
import { counted, emptyTally, readData, type Tally } from "./stores.js";

export interface Summary {
  tally: Tally;
  files: number;
}

export const countsAsFile = ({ kind }: FileEntry) => kind === "file" || kind === "link";

/**
 * Safe beside a running bot. `isStale` says that the data had been migrated away from this store, and `leftOut` counts
 * what a sandboxed command kept closing.
 */
export function writeBackup(
  context: TransferContext,
  file: string,
): Promise<Summary & { isStale: boolean; leftOut: number }> {
  const { setup } = context;
  return withSource(context, configuredKind(setup), "inspect", async (source) => {
    if (await isHalfRestored(setup.stateDir, source)) {
      const message = "`natter restore` has not finished. Run it again, or start the bot once to undo it.";
      throw new NatterError(message, { code: "state_unfinished" });
    }
    const { movedTo, format } = await readMeta(source.store);
    const summary = { tally: emptyTally(), files: 0, isStale: Boolean(movedTo), leftOut: 0 };
    const insist = despiteCommands(setup.stateDir, () => (summary.leftOut += 1));

    async function* entries(partial: string) {
      // The store first: an attachment is on disk before anything refers to it, so none that is needed is missed.
      yield* counted(withoutLogins(readData(source)), summary.tally);
      const unwanted = [
        partial,
        storeNoteFile(setup.stateDir),
        join(setup.stateDir, UNTIDY),
        stagingFolder(setup.stateDir),
        ...embeddedFiles(setup.stateDir),
        unappliedFolder(setup.stateDir),
        ...gatewayFiles(setup.stateDir),
      ];
      for await (const entry of readFiles(rootsOf(setup), unwanted, insist)) {
        if (countsAsFile(entry)) summary.files += 1;
        yield entry;
      }
    }
    await writeArchive(file, entries, Number(format));
    return summary;
  });
}
