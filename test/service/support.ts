import { join } from "node:path";
import { runCli } from "../support/cli.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";

/** Every character that means something in a unit or a property list. */
export const AWKWARD = `my bot 100%h $HOME "a" <b> & c\\`;

/** A bot's folder, and a home folder in which alone the command writes. */
export function project(name = "bot", files = { "natter.json5": "{}" }) {
  const home = scratchFolder();
  const cwd = join(home, name);
  writeFiles(cwd, files);
  const install = (flags = [], env = {}) =>
    runCli(["service", "install", ...flags], { cwd, env: { HOME: home, PATH: "/usr/bin:.:/opt/50% off", ...env } });
  return { home, cwd, install, unit: join(home, ".config/systemd/user/natter.service") };
}
