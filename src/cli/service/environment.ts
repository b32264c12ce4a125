import { homedir } from "node:os";
import { type Loaded, loadConfig } from "../../app/setup/load.js";
import { NatterError } from "../../base/errors.js";
import { CHANNEL_TYPES, type CommonFlags } from "../context.js";

const ADVICE = "Put them in .env, as a service does not get this shell's variables.";

/** Refuses a bot that would start differently, or not at all, with only the service's variables and `.env`. */
export async function requireSameWithout(
  inShell: Loaded,
  { config: file, stateDir }: CommonFlags,
  env: Readonly<Record<string, string>>,
): Promise<void> {
  const options = { file, stateDir, cwd: process.cwd(), env: { ...env, HOME: homedir() }, channelTypes: CHANNEL_TYPES };
  const asService = await loadConfig(options).catch((error: unknown) => {
    if (!(error instanceof NatterError)) throw error;
    throw refusal(`This bot needs variables that only this shell has. ${ADVICE} Without them:\n${error.message}`);
  });

  const [wanted, got] = [fingerprint(inShell), fingerprint(asService)];
  if (wanted === got) return;
  const names = Object.entries(process.env).flatMap(([name, value]) => {
    const written = JSON.stringify(value);
    return wanted.includes(written) && !got.includes(written) ? name : [];
  });
  throw refusal(`This bot uses ${names.join(", ") || "variables"} from this shell. ${ADVICE}`);
}

/** All that variables can decide. It holds secrets, and is never shown. */
function fingerprint({ setup: { config, models }, channels }: Loaded): string {
  const endpoints = models.list().map(({ endpoint }) => endpoint);
  return JSON.stringify([config, endpoints, channels.map(({ id, secrets, settings }) => [id, secrets, settings])]);
}

const refusal = (message: string) => new NatterError(message, { code: "shell_only_settings" });
