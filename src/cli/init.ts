import { didYouMean } from "../base/did-you-mean.js";
import { NatterError } from "../base/errors.js";
import { useProxy } from "../base/proxy/proxy.js";
import { printable } from "../base/text.js";
import { mergeEnv } from "../core/config/environment.js";
import { CHANNEL_TYPES } from "./context.js";
import type { Finding } from "./doctor/check.js";
import { type Answers, keyVariablesOf, nextSteps, projectOf } from "./init/answers.js";
import { describeWritten, requireVacant, writeProject } from "./init/project.js";
import type { Destination } from "./init/trial.js";
import { hasProblem, PROBES, verify } from "./init/verify.js";

interface InitFlags {
  model?: string;
  baseUrl?: string;
  channel?: string;
  apiRoot?: string;
  owner?: string;
  check: boolean;
}

const show = ({ text }: Finding) => printable(text);
const refusal = (message: string) => new NatterError(message, { code: "bad_usage" });

export async function init({ model, check, ...flags }: InitFlags): Promise<void> {
  const destination: Destination = { folder: process.cwd(), env: mergeEnv(process.env), channelTypes: CHANNEL_TYPES };
  requireVacant(destination.folder);
  await useProxy(destination.env);
  const given = { ...flags, channel: flags.channel === undefined ? undefined : channelNamed(flags.channel) };

  if (model === undefined && !process.stdin.isTTY) {
    throw refusal("There is no terminal to ask in. Give --model, and see `natter init --help` for the other flags.");
  }
  const answers =
    model === undefined
      ? await (await import("./init/form.js")).askAll(destination, { ...given, check, show })
      : await fromFlags({ ...given, model }, destination, check);

  const written = await writeProject(destination.folder, projectOf(answers));
  console.log(`\n${describeWritten(written)}\n${nextSteps(answers)}`);
}

function channelNamed(name: string) {
  const ids = CHANNEL_TYPES.map(({ id }) => id);
  const type = CHANNEL_TYPES.find(({ id }) => id === name.toLowerCase());
  if (!type) throw refusal(`There is no channel "${name}".${didYouMean(name, ids) || ` Use ${ids.join(", ")}.`}`);
  return type;
}

/** Secrets come from the environment, as a flag would show in the shell's history and in the list of processes. */
async function fromFlags(given: Omit<Answers, "secrets">, destination: Destination, check: boolean): Promise<Answers> {
  if (given.apiRoot && !given.channel) throw refusal("--api-root needs --channel.");
  const names = [...keyVariablesOf(given.model), ...Object.values(given.channel?.env ?? {})];
  const answers = {
    ...given,
    secrets: mergeEnv(Object.fromEntries(names.map((name) => [name, destination.env[name]]))),
  };

  const probes = given.channel ? [PROBES.model, PROBES.channel] : [PROBES.model];
  const findings = await verify(answers, destination, check ? probes : []);
  for (const finding of findings) console.log(`${finding.level.padEnd(9)}  ${show(finding)}`);
  if (hasProblem(findings)) throw refusal("Nothing was written.");
  return answers;
}
