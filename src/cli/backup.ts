import { resolve } from "node:path";
import { restoreBackup, type Summary, writeBackup } from "../transfer/backup.js";
import { describeTally } from "../transfer/stores.js";
import { type CommonFlags, loadForAdmin } from "./context.js";

const describe = ({ tally, files }: Summary) => `${files} files, ${describeTally(tally)}`;

export async function backup(file: string, flags: CommonFlags): Promise<void> {
  const summary = await writeBackup(await loadForAdmin(flags), resolve(file));
  console.log(`Wrote ${describe(summary)} to ${file}.`);
  if (summary.isStale) console.error("This is the copy that `natter migrate` left behind. Check REDIS_URL.");
}

export async function restore(file: string, flags: CommonFlags & { replace?: boolean }): Promise<void> {
  const summary = await restoreBackup(await loadForAdmin(flags), resolve(file), { replace: flags.replace === true });
  console.log(`Restored ${describe(summary)}.`);
}
