import { join } from "node:path";
import { pino } from "pino";
import { prepareSetup } from "../../src/app/setup/prepare.js";
import { readArchive } from "../../src/cli/transfer/archive.js";
import { writeBackup } from "../../src/cli/transfer/backup.js";
import { scratchFolder } from "../support/scratch.js";

/** What a backup holds of the store. */
export async function backUp({ config: { queue }, folder, stateDir }) {
  const setup = prepareSetup({ config: { queue }, plugins: [], channels: [], stateDir, home: folder, env: {} }).value;
  const file = join(scratchFolder(), "backup");
  await writeBackup({ setup, log: pino({ level: "silent" }) }, file);

  const items = [];
  for await (const entry of readArchive(file)) if ("key" in entry) items.push(entry);
  return items;
}
