import { resolve } from "node:path";
import { printable } from "../base/text.js";
import { mergeEnv } from "../core/config/environment.js";
import { formatPath } from "../core/config/faults.js";
import { CHANNEL_TYPES } from "./context.js";
import { convert } from "./import/convert.js";
import { readSource } from "./import/source.js";
import { copyWorkspaces, requireOutside } from "./import/workspaces.js";
import { describeWritten, requireVacant, writeProject } from "./init/project.js";

export async function openClaw(from: string): Promise<void> {
  const folder = process.cwd();
  const source = await readSource(resolve(from));
  const conversion = convert(source, { folder, env: mergeEnv(process.env), channelTypes: CHANNEL_TYPES });
  const { workspaces, notes, needed } = conversion;

  requireOutside(folder, [source.folder, ...workspaces.values()]);
  requireVacant(folder, [...workspaces.keys()]);
  for (const line of copyWorkspaces(workspaces, folder)) console.log(printable(line));
  console.log(describeWritten(await writeProject(folder, conversion)));

  list("Left out or changed:", notes);
  list(
    "Needed before the first start:",
    needed.map(({ path, message }) => `${formatPath(path)}: ${message}`),
  );
  console.log("\nConversations, pairings and cron jobs are not imported.");
  console.log("Run `natter doctor`. Stop OpenClaw before `natter start`, as two programs cannot share a bot.");
}

function list(heading: string, lines: readonly string[]): void {
  if (lines.length > 0) console.log(["", heading, ...lines.map((line) => `  - ${printable(line)}`)].join("\n"));
}
