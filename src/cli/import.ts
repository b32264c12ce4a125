import { resolve } from "node:path";
import { messageOf, NatterError } from "../base/errors.js";
import { printable } from "../base/text.js";
import { mergeEnv } from "../core/config/environment.js";
import { formatPath } from "../core/config/faults.js";
import { CHANNEL_TYPES, load } from "./context.js";
import { importable } from "./import/channels.js";
import { convert } from "./import/convert.js";
import { addData, hasData } from "./import/data.js";
import { readSource, type Source } from "./import/source.js";
import { copyWorkspaces, requireOutside } from "./import/workspaces.js";
import { describeWritten, requireVacant, writeProject } from "./init/project.js";
import { withServices } from "./offline.js";

export async function openClaw(from: string, { data }: { data?: boolean }): Promise<void> {
  const folder = process.cwd();
  const source = await readSource(resolve(from));
  requireOutside(folder, [source.folder]);
  if (data) return importData(source);

  const conversion = convert(source, { folder, env: mergeEnv(process.env), channelTypes: CHANNEL_TYPES });
  const { workspaces, notes, needed } = conversion;
  requireOutside(
    folder,
    [...workspaces.values()].flatMap(({ from, skills }) => [from, ...skills.values()]),
  );
  requireVacant(folder, [...workspaces.keys()]);
  for (const line of copyWorkspaces(workspaces, folder)) console.log(printable(line));
  console.log(describeWritten(await writeProject(folder, conversion)));

  list("Left out or changed:", notes);
  list(
    "Needed before the first start:",
    needed.map(({ path, message }) => `${formatPath(path)}: ${message}`),
  );
  if (hasData(source)) {
    const again = `run \`natter import openclaw ${printable(from)} --data\` here`;
    if (needed.length > 0) console.log(`\nThe pairings and cron jobs need those too. Supply them, and then ${again}.`);
    else {
      await importData(source).catch((cause) => {
        throw new NatterError(`${messageOf(cause)}\nTo add the pairings and cron jobs, mend that and ${again}.`, {
          code: "cannot_write",
          cause,
        });
      });
    }
  }
  console.log("\nConversations, and the skills that come with OpenClaw, are not imported.");
  console.log("Run `natter doctor`. Stop OpenClaw before `natter start`, as two programs cannot share a bot.");
}

async function importData(source: Source): Promise<void> {
  const { pairings, jobs, notes } = await withServices(await load({}), { exclusive: false }, (services) =>
    addData(services, source, importable(CHANNEL_TYPES)),
  );
  console.log(`\nPairings imported: ${pairings}. Cron jobs imported: ${jobs}.`);
  list("Of the pairings and cron jobs:", notes);
}

function list(heading: string, lines: readonly string[]): void {
  if (lines.length > 0) console.log(["", heading, ...lines.map((line) => `  - ${printable(line)}`)].join("\n"));
}
