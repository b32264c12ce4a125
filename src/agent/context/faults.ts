import { join } from "node:path";
import { isGarbled } from "../../base/decoding.js";
import type { Logger } from "../../base/logging/logger.js";
import type { WorkspaceFile } from "../space/workspace-files.js";
import type { Skills } from "./skills.js";

const reported = new WeakMap<Logger, Set<string>>();

/** Names each broken skill once. */
export function reportBrokenSkills(log: Logger, workspace: string, { broken }: Skills): void {
  for (const { path, fault } of broken) warnOnce(log, `Skipped the skill ${join(workspace, path)}: ${fault}.`);
}

/** Names once each file of the workspace, and each skill, that reaches the prompt with characters missing. */
export function reportGarbled(log: Logger, workspace: string, files: WorkspaceFile[], { listed }: Skills): void {
  const warn = (what: string) =>
    warnOnce(log, `Some characters of ${what} in ${workspace} cannot be read. Save it as UTF-8.`);
  for (const { name, text } of files) if (isGarbled(text)) warn(name);
  for (const { name, line } of listed) if (isGarbled(line)) warn(`the skill ${name}`);
}

function warnOnce(log: Logger, message: string): void {
  const said = reported.get(log) ?? new Set();
  if (!said.has(message)) log.warn(message);
  reported.set(log, said.add(message));
}
