import { accessSync, constants, existsSync, statSync } from "node:fs";
import { chmod, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { loadResources } from "../../agent/agents/resources.js";
import { hasStrayMemory, mergeStrayMemory } from "../../agent/memory/merge.js";
import { garbledMessage, isGarbled } from "../../base/decoding.js";
import { WEB } from "../../core/channel/account.js";
import type { Space } from "../../core/tool/context.js";
import { type Check, type Finding, ok, problem, warning } from "./check.js";

export const checkStateFolder: Check = ({ setup: { stateDir } }) => {
  const unusable = folderFault(stateDir, "--state-dir");
  if (unusable) return [unusable];
  if ((statSync(stateDir).mode & 0o007) === 0) return [ok(`${stateDir} is private and writable.`)];

  return [
    warning(`${stateDir} holds people's conversations, and is open to every user of this machine.`, async () => {
      await chmod(stateDir, statSync(stateDir).mode & 0o7770);
      return `closed ${stateDir} to other users.`;
    }),
  ];
};

export const checkWorkspaces: Check = ({ setup }) => {
  const workspaces = new Map([...setup.agents.byId.values()].map((agent) => [agent.workspace, agent]));

  return [...workspaces].flatMap(([workspace, agent]) => {
    const unusable = folderFault(workspace, "agents.defaults.workspace");
    if (unusable) return [unusable];

    const { space, files, skills } = loadResources(setup, { agent, channelId: WEB, space: null });
    return [
      ok(`${workspace} is writable. In the prompt: ${files.map(({ name }) => name).join(", ") || "no files"}.`),
      ...files.flatMap(({ name, raw: { length: rawChars }, injectedChars }) => {
        if (!isReadable(space, name)) {
          return problem(`${name} cannot be read. It must be a file that this user may read, inside ${workspace}.`);
        }
        const advice = "Shorten it, or raise agents.defaults.bootstrapMaxChars and bootstrapTotalMaxChars.";
        const cut = warning(`The model sees ${injectedChars} of the ${rawChars} characters of ${name}. ${advice}`);
        return injectedChars < rawChars ? cut : [];
      }),
      ...files.filter(({ text }) => isGarbled(text)).map(({ name }) => warning(garbledMessage(name))),
      ...skills.broken.map(({ path, fault }) => problem(`The skill ${path} is skipped: ${fault}.`)),
      ...strayMemoryIn(workspace),
    ];
  });
};

function strayMemoryIn(workspace: string): Finding[] {
  if (!hasStrayMemory(workspace)) return [];
  return [
    warning("The model is never shown memory.md. Only MEMORY.md, in capitals, is read.", async () => {
      mergeStrayMemory(workspace);
      return "merged memory.md into MEMORY.md.";
    }),
  ];
}

function folderFault(folder: string, setting: string): Finding | undefined {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);

  if (!statSync(nearest).isDirectory()) return problem(`${nearest} is not a folder. Move it, or change ${setting}.`);
  if (!mayAccess(nearest, constants.R_OK | constants.W_OK | constants.X_OK)) {
    return problem(`This user cannot write to ${nearest}. Change its owner, or change ${setting}.`);
  }
  if (nearest === folder) return undefined;

  return warning(`${folder} does not exist. The bot makes it when it starts.`, async () => {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return `made ${folder}.`;
  });
}

function isReadable(space: Space, name: string): boolean {
  try {
    const path = space.resolveForReading(name);
    return statSync(path).isFile() && mayAccess(path, constants.R_OK);
  } catch {
    return false;
  }
}

export function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
