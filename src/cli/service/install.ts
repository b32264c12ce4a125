import { realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { basename, delimiter, dirname, isAbsolute, resolve, sep } from "node:path";
import { codeOf, NatterError, unlessMissing } from "../../base/errors.js";
import { writeWhole } from "../../base/write-whole.js";
import { locateBot } from "../../core/config/locate.js";
import { type CommonFlags, load } from "../context.js";
import { requireSameWithout } from "./environment.js";
import { launchd } from "./launchd.js";
import type { Manager, Service } from "./service.js";
import { systemd } from "./systemd.js";

const MANAGERS = { systemd, launchd };
const USUAL: Partial<Record<NodeJS.Platform, Manager>> = { linux: systemd, darwin: launchd };

const DEFAULT_GRACE_S = 4;
/** After its turns' grace, a bot hands them over, empties its outbox and closes the store. */
const WIND_UP_S = 10;

interface InstallFlags extends CommonFlags {
  name: string;
  manager?: keyof typeof MANAGERS;
  system?: boolean;
  role?: string;
  grace?: number;
  to?: string;
  replace?: boolean;
}

/** Writes the file, and says how to start it. It runs nothing itself. */
export async function install(flags: InstallFlags): Promise<void> {
  const manager = flags.manager ? MANAGERS[flags.manager] : USUAL[process.platform];
  if (!manager) refuse("Natter writes services for systemd, on Linux, and for launchd, on macOS.");

  const service = await describeService(flags);
  const usual = manager.fileOf(service);
  const file = flags.to ? resolve(flags.to, basename(usual)) : usual;
  await writeUnlessTaken(file, manager.render(service), flags);

  const steps = manager.nextSteps(service);
  const width = Math.max(...steps.map(([command]) => command.length));
  console.log(`Wrote ${file}. ${file === usual ? "Next" : `Copy it to ${dirname(usual)}, and then`}:\n`);
  for (const [command, purpose] of steps) console.log(`  ${command.padEnd(width)}  # ${purpose}`);
}

async function describeService(flags: InstallFlags): Promise<Service> {
  const { name, system, role, grace = DEFAULT_GRACE_S } = flags;
  if (!/^\w[\w.-]{0,63}$/.test(name)) refuse("--name may hold up to 64 letters, digits, dots, - and _.");

  const folder = process.cwd();
  const { file, stateDir } = await locateBot({ ...flags, file: flags.config, cwd: folder, env: process.env });
  // Tools, MCP servers and installed programs are to find the same programs as in this shell.
  const env = { PATH: [...new Set(process.env.PATH?.split(delimiter).filter(isAbsolute))].join(delimiter) };
  const loaded = await load(flags);
  if (!file && loaded.channels.length === 0)
    refuse(`There is no bot in ${folder}. Go to its folder, or run \`natter init\`.`);
  await requireSameWithout(loaded, { config: file, stateDir }, env);

  const options = Object.entries({ config: file, "state-dir": stateDir, role, grace });
  const command = [
    ...thisProgram(),
    "start",
    ...options.flatMap(([option, value]) => (value === undefined ? [] : [`--${option}`, String(value)])),
  ] as const;
  const unwritable = [folder, env.PATH, ...command].find((text) => /\p{Cc}/u.test(text));
  if (unwritable)
    refuse(`A service cannot be given ${JSON.stringify(unwritable)}, which has a control character in it.`);

  const runAs = system ? process.env.SUDO_USER || userInfo().username : undefined;
  return { name, folder, command, env, stopSeconds: grace + WIND_UP_S, runAs };
}

function thisProgram(): [node: string, script: string] {
  const script = realpathSync(process.argv[1] ?? "");
  if (script.split(sep).includes("_npx"))
    refuse("This Natter is in npx's cache, which does not last. Install it first.");
  // Homebrew removes a version's own folder when it upgrades.
  return [process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/"), script];
}

async function writeUnlessTaken(file: string, text: string, { replace }: InstallFlags): Promise<void> {
  try {
    const old = await unlessMissing(readFile(file, "utf8"));
    if (old !== undefined && old !== text && !replace) {
      refuse(`${file} is there already, and differs. Pass --replace, or --name for a second bot.`);
    }
    await writeWhole(file, text, 0o644);
  } catch (error) {
    if (error instanceof NatterError) throw error;
    refuse(`Cannot write ${file} (${codeOf(error)}). With --to, write it to another folder and copy it from there.`);
  }
}

function refuse(message: string): never {
  throw new NatterError(message, { code: "bad_service" });
}
