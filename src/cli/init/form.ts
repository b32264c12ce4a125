import * as prompts from "@clack/prompts";
import { NatterError } from "../../base/errors.js";
import type { ChannelType } from "../../core/channel/channel-type.js";
import type { Env } from "../../core/config/environment.js";
import { DEMO_MODEL } from "../../models/providers/demo.js";
import { VENDORS } from "../../models/providers/profiles/vendors.js";
import type { Finding } from "../doctor/check.js";
import { type Answers, keyVariablesOf } from "./answers.js";
import type { Destination } from "./trial.js";
import { hasProblem, PROBES, verify } from "./verify.js";

const CUSTOM = "custom";
const NONE = "none";

export interface FormOptions extends Pick<Answers, "baseUrl" | "apiRoot" | "channel" | "owner"> {
  check: boolean;
  show(finding: Finding): string;
}

/** Asks for the model, the channel and the owner. A step that fails its check is asked again. */
export async function askAll(destination: Destination, { check, show, ...given }: FormOptions): Promise<Answers> {
  const report = (findings: Finding[]) => {
    for (const finding of findings) prompts.log[finding.level === "ok" ? "success" : "warn"](show(finding));
    return !hasProblem(findings);
  };
  const step = async (ask: () => Promise<Answers>, probe?: keyof typeof PROBES): Promise<Answers> => {
    for (;;) {
      const answers = await ask();
      if (!report(await verify(answers, destination, []))) continue;
      if (!check || !probe || (probe === "channel" && !answers.channel)) return answers;
      if (report(await verify(answers, destination, [PROBES[probe]]))) return answers;
      if (!(await answer(prompts.confirm({ message: "Enter it again?", inactive: "No, keep it" })))) return answers;
    }
  };

  prompts.intro("Set up a Natter bot");
  const withModel = await step(() => askModel(destination.env, given.baseUrl), "model");
  const withChannel = await step(async () => {
    const channel = given.channel ?? (await askChannel(destination));
    const tokens = await askSecrets(channel ? variablesOf(channel) : [], destination.env);
    return { ...withModel, channel, apiRoot: given.apiRoot, secrets: { ...withModel.secrets, ...tokens } };
  }, "channel");

  if (!withChannel.channel) return withChannel;
  const message = `Your own id on ${withChannel.channel.id}, to make you the owner (leave it empty to pair later)`;
  return step(async () => ({ ...withChannel, owner: await askText({ message, initialValue: given.owner }) }));
}

async function askModel(env: Env, givenUrl: string | undefined): Promise<Answers> {
  const options = [
    ...VENDORS.filter(({ baseUrl }) => baseUrl).map(({ id }) => ({ value: id })),
    { value: CUSTOM, label: "another server with OpenAI's API" },
    { value: NONE, label: "none yet: the offline demo" },
  ];
  const provider = await answer(prompts.select({ message: "Who serves the model?", options }));
  if (provider === NONE) return { model: DEMO_MODEL, secrets: {} };

  const address = { message: "Its address", placeholder: "http://127.0.0.1:8000/v1", initialValue: givenUrl, validate };
  const baseUrl = provider === CUSTOM ? await askText(address) : givenUrl;
  const id = await askText({ message: "The model's id, as the provider spells it", validate });
  const model = `${provider}/${id}`;
  const usualKey = keyVariablesOf(model)
    .slice(0, 1)
    .map((name) => ({ name }));
  return { model, baseUrl, secrets: await askSecrets(usualKey, env) };
}

async function askChannel({ channelTypes }: Destination) {
  const options = [...channelTypes.map(({ id }) => ({ value: id })), { value: NONE, label: "only in the terminal" }];
  const chosen = await answer(prompts.select({ message: "Where will people chat?", options }));
  return channelTypes.find(({ id }) => id === chosen);
}

function variablesOf({ env, hints }: ChannelType) {
  return Object.entries(env).map(([key, name]) => ({ name, whereToGet: hints?.[key] }));
}

async function askSecrets(variables: readonly { name: string; whereToGet?: string }[], env: Env): Promise<Env> {
  const secrets: Record<string, string> = {};
  for (const { name, whereToGet } of variables) {
    const hint = env[name] ? "leave it empty to use the one in your environment" : whereToGet;
    const typed = await answer(prompts.password({ message: hint ? `${name} (${hint})` : name }));
    const value = typed?.trim() || env[name];
    if (value) secrets[name] = value;
  }
  return secrets;
}

const validate = (typed: string | undefined) => (typed?.trim() ? undefined : "This is needed.");
const askText = async (options: prompts.TextOptions) => (await answer(prompts.text(options))).trim();

async function answer<Value>(question: Promise<Value | typeof prompts.CANCEL_SYMBOL>): Promise<Value> {
  const value = await question;
  if (prompts.isCancel(value)) throw new NatterError("Cancelled. Nothing was written.", { code: "cancelled" });
  return value;
}
