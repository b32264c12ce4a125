import { statSync } from "node:fs";
import { resolve } from "node:path";
import { assembleBot } from "../../app/bot.js";
import { describeUnapplied } from "../../app/reload/report.js";
import { strayNames } from "../../app/setup/channel-faults.js";
import { readUnapplied } from "../../state/files/unapplied.js";
import { type Check, ok, problem, warning } from "./check.js";

/** The file has loaded by now. Putting a bot together, with no start, finds a channel that clashes with another. */
export const checkConfiguration: Check = ({ setup, channels }) => {
  if (channels.length > 0) assembleBot(setup, { channels });

  const envFile = resolve(".env");
  const isExposed = ((statSync(envFile, { throwIfNoEntry: false })?.mode ?? 0) & 0o004) !== 0;
  // Not for --fix: the bot may be reading it as another user, as in a container.
  const exposed = warning(`Every user of this machine can read ${envFile}. Run: chmod o-r ${envFile}`);
  const { restart, refusal } = describeUnapplied(readUnapplied(setup.stateDir));
  return [
    ok("The settings are valid."),
    ...(refusal ? [problem(refusal)] : []),
    ...(restart ? [warning(restart)] : []),
    ...strayNames(setup.config, channels).map((text) => warning(text)),
    ...(isExposed ? [exposed] : []),
  ];
};
