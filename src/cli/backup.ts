import { resolve } from "node:path";
import { type CommonFlags, loadForAdmin } from "./context.js";
import { type Summary, writeBackup } from "./transfer/backup.js";
import { longPathsFolder, restoreBackup } from "./transfer/restore.js";
import { describeTally } from "./transfer/stores.js";

const describe = ({ tally, files }: Summary) => `${files} files, ${describeTally(tally)}`;

export async function backup(file: string, flags: CommonFlags): Promise<void> {
  const summary = await writeBackup(await loadForAdmin(flags), resolve(file));
  console.log(`Wrote ${describe(summary)} to ${file}.`);
  if (summary.leftOut > 0)
    console.error(`Files and folders left out, as a running sandboxed command kept closing them: ${summary.leftOut}.`);
  if (summary.isStale) console.error("This is the copy that `natter migrate` left behind. Check REDIS_URL.");
}

export async function restore(file: string, flags: CommonFlags & { replace?: boolean }): Promise<void> {
  const context = await loadForAdmin(flags);
  const summary = await restoreBackup(context, resolve(file), { replace: flags.replace === true });
  console.log(`Restored ${describe(summary)}.`);
  // Without the bot's configuration, a workspace goes to the default folder, where that configuration would not look.
  for (const { id, workspace } of context.setup.agents.byId.values())
    console.log(`The workspace of ${id} is ${workspace}.`);
  if (!summary.setAside) return;
  const folder = longPathsFolder(context.setup.stateDir);
  console.error(`Files whose paths are too long for this system: ${summary.setAside}. They are in ${folder}.`);
}
