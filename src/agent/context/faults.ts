import { join } from "node:path";
import { garbledMessage, isGarbled } from "../../base/decoding.js";
import type { Logger } from "../../base/logging/logger.js";
import type { WorkspaceFile } from "../space/workspace-files.js";
import type { Skills } from "./skills.js";

const reported = new WeakMap<Logger, Set<string>>();

/** Names each broken skill once. */
export function reportBrokenSkills(log: Logger, workspace: string, { broken }: Skills): void {
  for (const { path, fault } of broken) warnOnce(log, `Skipped the skill ${join(workspace, path)}: ${fault}.`);
}

/** Warns once of each workspace file and skill that reaches the prompt with characters missing. */
export function reportGarbled(log: Logger, workspace: string, files: WorkspaceFile[], { listed }: Skills): void {
  const warn = (name: string) => warnOnce(log, garbledMessage(`${name} in ${workspace}`));
  for (const { name, text } of files) if (isGarbled(text)) warn(name);
  for (const { name, line } of listed) if (isGarbled(line)) warn(`the skill ${name}`);
}

function warnOnce(log: Logger, message: string): void {
  const said = reported.get(log) ?? new Set();
  if (!said.has(message)) log.warn(message);
  reported.set(log, said.add(message));
}
