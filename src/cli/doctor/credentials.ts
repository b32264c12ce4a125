import { constants } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Model } from "../../core/provider/provider.js";
import { DEMO_MODEL } from "../../models/providers/demo.js";
import { runtimeOf } from "../../models/providers/runtimes/routing.js";
import { type Check, type Finding, ok, type Patient, problem, unchecked, warning } from "./check.js";
import { mayAccess } from "./folders.js";
import { probe } from "./probe.js";

/** Tries each key of each provider in use, and asks local servers what their models can do. No model is called, and no program is run. */
export const checkCredentials: Check = async (patient) => {
  const { setup, signal } = patient;
  const models = setup.models.list();
  const endpoints = new Set(models.map(({ endpoint }) => endpoint));
  const findings = [...endpoints].flatMap((endpoint) => {
    const [first, ...others] = models.filter((model) => model.endpoint === endpoint);
    return first ? checkProvider(first, others, patient) : [];
  });

  for (const [key, name] of [
    ["audio", "Transcription"],
    ["speech", "Speech"],
  ] as const) {
    const server = setup.config.tools.media[key];
    if (!server) continue;
    const endpoint = { baseUrl: server.baseUrl, headers: {} };
    const target = { name, setting: `tools.media.${key}`, modelIds: [] };
    findings.push(probe({ ...target, api: "openai-completions", endpoint, apiKey: server.apiKey }, signal));
  }
  const warnings: Finding[] = [];
  await Promise.all(models.map(({ askServer }) => askServer?.((text) => warnings.push(warning(text)))));
  return [...(await Promise.all(findings)), ...warnings];
};

function checkProvider(model: Model, others: Model[], { setup, signal }: Patient): (Finding | Promise<Finding>)[] {
  const { ref, provider, api, endpoint } = model;
  if (ref === DEMO_MODEL) {
    return [warning("The offline demo model is answering. Set NATTER_MODEL and that provider's key.")];
  }

  const program = runtimeOf(setup.config, ref);
  if (program !== "embedded") {
    const { command, env: own } = setup.config.agents.defaults.cliBackends[program];
    const folders = command.includes("/") ? [""] : (own.PATH ?? setup.env.PATH ?? "").split(delimiter);
    const path = folders.map((folder) => resolve(folder, command)).find((file) => mayAccess(file, constants.X_OK));
    const advice = `Install it, or set agents.defaults.cliBackends.${program}.command to its full path.`;
    return [
      path
        ? ok(`${program}: found ${path}. Only a turn shows whether it is signed in.`)
        : problem(`${program}: there is no program ${command}. ${advice}`),
    ];
  }
  if (!api || api === "bedrock-converse-stream") {
    return [unchecked(`${provider} has no free way to try a key. Try: natter agent --model ${ref} --message hi`)];
  }

  const modelIds = [model, ...others].map(({ id }) => id);
  const keys = endpoint.apiKeys.length > 0 ? endpoint.apiKeys : [undefined];
  return keys.map((apiKey, i) => {
    const name = keys.length > 1 ? `${provider} (key ${i + 1} of ${keys.length})` : provider;
    return probe({ name, setting: `models.providers.${provider}`, api, endpoint, apiKey, modelIds }, signal);
  });
}
