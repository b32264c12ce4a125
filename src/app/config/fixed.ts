import { isDeepStrictEqual } from "node:util";
import { PROXY_VARIABLES } from "../../base/proxy/proxy.js";
import { channelSettings } from "../../core/channel/settings.js";
import { check } from "../../core/config/check.js";
import type { Env } from "../../core/config/environment.js";
import { formatPath } from "../../core/config/faults.js";
import { valueAt } from "../../core/config/tree.js";
import type { AccountOptions } from "./channels.js";
import { type Config, configSchema } from "./schema.js";

// What a process reads once, as it starts. Every setting that is not named here follows the file.

const KEYS = [
  "queue",
  "gateway.port",
  "gateway.bind",
  "gateway.allowedOrigins",
  "mcp",
  "logging",
  "agents.defaults.maxConcurrent",
];
const VARIABLES = [
  ...["NATTER_CONFIG", "NATTER_STATE_DIR", "NATTER_HEALTH_FILE", "NO_PROXY", "no_proxy"],
  ...Object.values(PROXY_VARIABLES).flat(),
];
/** Of the keys that all channels share. So are all of a platform's own, such as its token. */
const CHANNEL_KEYS = ["pacing", "linkPreview"];

/** By the name that an operator knows each by. */
export type FixedSettings = Record<string, unknown>;

export function fixedSettings(config: Config, accounts: readonly AccountOptions[], env: Env): FixedSettings {
  const isFixed = ([key]: [string, unknown]) => CHANNEL_KEYS.includes(key) || !(key in channelSettings.shape);
  return Object.fromEntries([
    ...KEYS.map((key) => [key, valueAt(config, key.split("."))]),
    ...VARIABLES.map((name) => [name, env[name]]),
    ...accounts.map(({ type, accountId, options }) => [
      formatPath(accountId === "default" ? ["channels", type] : ["channels", type, "accounts", accountId]),
      Object.fromEntries(Object.entries(options).filter(isFixed)),
    ]),
  ]);
}

export function namesChanged(before: FixedSettings, after: FixedSettings): string[] {
  return Object.keys({ ...before, ...after }).filter((name) => !isDeepStrictEqual(before[name], after[name]));
}

/** Whether an edit leaves nothing of `budgets`. A file that was cut short looks like that, and would lift every cap. */
export function dropsBudgets(inForce: Config["budgets"], written: unknown): boolean {
  const { budgets } = configSchema.shape;
  const none = check(budgets, {}).value;
  return !isDeepStrictEqual(inForce, none) && isDeepStrictEqual(check(budgets, written).value, none);
}
