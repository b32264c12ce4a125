import { z } from "zod";
import type { Channel } from "../../core/channel/channel.js";
import type { ChannelOutline, ChannelType } from "../../core/channel/channel-type.js";
import { check } from "../../core/config/check.js";
import type { Env } from "../../core/config/environment.js";
import type { ConfigFault } from "../../core/config/faults.js";
import { isObject, objectOr } from "../../core/config/tree.js";
import { optional, section } from "../../core/config/values.js";

const DEFAULT_ACCOUNT = "default";

/** What `channels` may hold. Required keys are checked later, once accounts have inherited theirs. */
export function channelsSchema(types: readonly ChannelType[]) {
  const sections = types.map(({ id, name, schema }) => {
    // Made anew from its keys, as a rule that spans keys must wait for inheritance too.
    const account = z
      .strictObject({
        ...schema.shape,
        enabled: z.boolean().meta({ description: "`false` turns it off", defaultsTo: "`true`" }),
      })
      .partial();
    const accounts = optional(
      z.record(z.string(), account),
      "More bots, by name. Each takes the channel's keys, and inherits all but the tokens",
    );
    return [id, account.extend({ accounts }).nullish().meta({ description: name })] as const;
  });
  return section(Object.fromEntries(sections)).describe("The chat platforms");
}

/** An account's checked keys, with those that it inherits. */
export interface AccountOptions {
  type: string;
  accountId: string;
  options: object;
}

/** Makes a channel for each account that the file or the environment describes. `outlines` has those with faults too. */
export function configuredChannels(
  written: unknown,
  types: readonly ChannelType[],
  env: Env,
): { channels: Channel[]; outlines: ChannelOutline[]; accounts: AccountOptions[]; faults: ConfigFault[] } {
  const faults = check(channelsSchema(typesToCheck(types, written)), written, ["channels"]).faults ?? [];
  const channels: Channel[] = [];
  const outlines: ChannelOutline[] = [];
  const accounts: AccountOptions[] = [];

  for (const type of types) {
    const hasFaults = faults.some(({ path }) => path[1] === type.id);
    for (const { accountId, path, options } of accountsOf(type, objectOr(written)[type.id], env)) {
      const result = check(type.schema, options, path);
      const channel = result.value && type.create({ ...result.value, accountId });
      if (channel) channels.push(channel);
      if (result.value) accounts.push({ type: type.id, accountId, options: result.value });
      outlines.push(channel ?? { id: type.id, accountId });
      faults.push(...(result.faults ?? []).flatMap((fault) => explainFault(type, fault, hasFaults)));
    }
  }
  return { channels, outlines, accounts, faults };
}

/** Each schema costs a start some time and memory. All are needed only to suggest a name in place of an unknown one. */
function typesToCheck(types: readonly ChannelType[], written: unknown): readonly ChannelType[] {
  const names = Object.keys(objectOr(written));
  const named = types.filter(({ id }) => names.includes(id));
  return named.length === names.length ? named : types;
}

function accountsOf(type: ChannelType, written: unknown, env: Env) {
  if (type.needsSection && written === undefined) return [];
  const { accounts, ...base } = objectOr(written);
  const fromEnv = Object.fromEntries(
    Object.entries(type.env).flatMap(([key, variable]) => (env[variable] ? [[key, env[variable]]] : [])),
  );
  const named = new Map(Object.entries(objectOr(accounts)));
  const own = { ...fromEnv, ...base };

  // Two accounts on one token or one webhook would take each other's messages, so those are not inherited.
  const isCredential = (key: string) => key in type.env || type.notInherited?.includes(key);
  const shared = Object.fromEntries(Object.entries(base).filter(([key]) => !isCredential(key)));
  const hasDefault = Object.keys(own).some(isCredential) || (isObject(written) && named.size === 0);
  if (hasDefault && !named.has(DEFAULT_ACCOUNT)) named.set(DEFAULT_ACCOUNT, undefined);

  return [...named].flatMap(([accountId, account]) => {
    const inherited = accountId === DEFAULT_ACCOUNT ? own : shared;
    const { enabled, ...options }: Record<string, unknown> = { ...inherited, ...objectOr(account) };
    const path = account === undefined ? ["channels", type.id] : ["channels", type.id, "accounts", accountId];
    return enabled === false || base.enabled === false ? [] : [{ accountId, path, options }];
  });
}

/** A fault in what was written is already reported where it stands, so then only what is missing is news. */
function explainFault(type: ChannelType, fault: ConfigFault, alreadyReported: boolean): ConfigFault[] {
  if (fault.kind !== "missing") return alreadyReported ? [] : [fault];
  const variable = fault.path.length === 3 && type.env[String(fault.path.at(-1))];
  return [
    variable ? { ...fault, message: `missing. Set it, or set ${variable} in the environment or in .env.` } : fault,
  ];
}
