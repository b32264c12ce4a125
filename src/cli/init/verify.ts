import { strayNames } from "../../app/setup/channel-faults.js";
import { secretsOf } from "../../app/setup/secrets.js";
import { check } from "../../core/config/check.js";
import { formatPath } from "../../core/config/faults.js";
import { lookalikeFaults } from "../../core/config/typography.js";
import { credential } from "../../core/config/values.js";
import { checkChannels } from "../doctor/channels.js";
import { type Check, type Finding, problem } from "../doctor/check.js";
import { checkCredentials } from "../doctor/credentials.js";
import { TIME_LIMIT_MS } from "../doctor/doctor.js";
import { type Answers, projectOf } from "./answers.js";
import { type Destination, tryOut } from "./trial.js";

export const PROBES = { model: checkCredentials, channel: checkChannels };

/** Finds what would stop a start. If nothing would, runs the probes. No finding holds a secret. */
export async function verify(answers: Answers, destination: Destination, probes: readonly Check[]): Promise<Finding[]> {
  const { settings } = projectOf(answers);
  const { loaded, faults } = tryOut(settings, { ...destination, env: answers.secrets });
  faults.push(...lookalikeFaults(settings));
  for (const [name, value] of Object.entries(answers.secrets)) {
    // A private key, alone or in JSON, is the one secret that has several lines.
    const oneLine = value?.includes("PRIVATE KEY-----") ? value.replace(/\s+/g, " ") : value;
    faults.push(...(check(credential, oneLine, [name]).faults ?? []));
  }
  if (!loaded || faults.length > 0)
    return faults.map(({ path, message }) => problem(`${formatPath(path)}: ${message}`));

  // A user name typed in place of the id would leave the bot with no owner.
  const strays = strayNames(loaded.setup.config, loaded.channels);
  if (strays.length > 0) return strays.map((text) => problem(text));

  const secrets = secretsOf(loaded.setup, loaded.channels);
  const patient = { ...loaded, secrets, signal: AbortSignal.timeout(TIME_LIMIT_MS) };
  const findings = await Promise.all(probes.map((probe) => probe(patient)));
  return findings.flat().map((finding) => ({ ...finding, text: secrets.mask(finding.text) }));
}

export const hasProblem = (findings: readonly Finding[]) => findings.some(({ level }) => level === "problem");
