import { ZodError, z } from "zod";
import { untilAborted, withTimeLimit } from "../base/abort.js";
import { messageOf } from "../base/errors.js";
import { fetchJson, noAnswerWithin } from "../base/http.js";
import { Secrets } from "../base/logging/secrets.js";
import { SECOND_MS } from "../base/time.js";
import type { Env } from "../core/config/environment.js";
import type { Registry } from "../core/plugin/registry.js";
import type { Provider } from "../core/provider/provider.js";
import type { Quota, QuotaContext, QuotaSource } from "../core/provider/quota.js";
import type { ModelsConfig } from "./config.js";
import { isVendorsServer, keysFor } from "./providers/endpoint.js";

const DEFAULT_LIMIT_SECONDS = 5;
const MAX_ANSWER_BYTES = 1024 * 1024;

/** `key` counts from 1, and is there only for a provider with several. */
export type QuotaReport = { provider: string; key?: number } & (Quota | { error: string });

interface Needs {
  config: ModelsConfig;
  registry: Pick<Registry, "providers">;
  env: Env;
}

// A plugin's answer is checked too. A time outside this century is in the wrong unit.
const plausibleQuota = z.object({
  windows: z.array(
    z.object({
      label: z.string(),
      percentLeft: z.number().min(0).max(100),
      resetsAtMs: z.number().min(Date.UTC(2000, 0)).max(Date.UTC(2100, 0)).optional().catch(undefined),
    }),
  ),
  balances: z.array(z.object({ currency: z.string(), amount: z.string() })).optional(),
});

/** Asks every provider that has a quota hook and a credential, all at once. Never rejects. */
export async function lookUpQuotas({ config, registry, env }: Needs): Promise<QuotaReport[]> {
  const providers = new Map(registry.providers.map((provider) => [provider.id, provider]));
  const reports = [...providers.values()].map((provider) =>
    reportsOf(provider, config, env).catch((error) => [{ provider: provider.id, error: messageOf(error) }]),
  );
  return (await Promise.all(reports)).flat();
}

async function reportsOf(provider: Provider, config: ModelsConfig, env: Env): Promise<QuotaReport[]> {
  const { id, quota: source } = provider;
  const configured = config.models.providers[id];
  const { enabled = true, url: ownUrl, accountId, timeoutSeconds = DEFAULT_LIMIT_SECONDS } = configured?.quota ?? {};
  if (!source || !enabled) return [];

  const limitMs = timeoutSeconds * SECOND_MS;
  const resolved = await within(limitMs, () => source.resolveCredential?.());
  const keys = resolved
    ? [resolved]
    : keysFor({ id, keyVariables: source.keyVariables ?? provider.keyVariables }, config, env);
  const credentials = keys.filter((key) => source.accepts?.(key) ?? true);
  if (credentials.length === 0) return [];

  const url = ownUrl ?? addressOf(source, provider, configured?.baseUrl);
  return Promise.all(
    credentials.map(async (credential, index) => ({
      provider: id,
      key: credentials.length > 1 ? index + 1 : undefined,
      ...(await ask(source, { id, url, credential, accountId, limitMs })),
    })),
  );
}

/** The quota endpoint, or `undefined` if the key is for another server and so must not be sent to the vendor. */
function addressOf({ url }: QuotaSource, provider: Provider, baseUrl: string | undefined): string | undefined {
  if (typeof url !== "function") return isVendorsServer(provider.baseUrl, baseUrl) ? url : undefined;
  const server = baseUrl ?? provider.baseUrl;
  return server && url(server);
}

type Question = Pick<QuotaContext, "credential" | "accountId"> & {
  id: string;
  url: string | undefined;
  limitMs: number;
};

async function ask(
  source: QuotaSource,
  { id, url, credential, accountId, limitMs }: Question,
): Promise<Quota | { error: string }> {
  const send =
    (signal: AbortSignal): QuotaContext["request"] =>
    async ({ headers, body } = {}) => {
      if (!url)
        throw new Error(`not asked, as it is not at its vendor's address. Set models.providers.${id}.quota.url`);
      return fetchJson(url, {
        ...(body !== undefined && { method: "POST", body: JSON.stringify(body) }),
        headers: { authorization: `Bearer ${credential}`, "content-type": "application/json", ...headers },
        // A redirect would take the account's headers somewhere that nobody configured.
        redirect: "manual",
        maxBytes: MAX_ANSWER_BYTES,
        limitMs,
        signal,
      });
    };

  try {
    const quota = await within(limitMs, (signal) =>
      source.read ? source.read({ credential, accountId, signal, request: send(signal) }) : { windows: [] },
    );
    return plausibleQuota.parse(quota);
  } catch (error) {
    if (error instanceof ZodError) return { error: "the answer was not understood" };
    const secrets = new Secrets();
    secrets.add(credential);
    return { error: secrets.mask(messageOf(error)) };
  }
}

function within<T>(limitMs: number, work: (signal: AbortSignal) => T | Promise<T>): Promise<T> {
  const limit = { limitMs, parent: new AbortController().signal, reason: () => noAnswerWithin(limitMs) };
  return withTimeLimit(limit, (signal) => untilAborted(signal, work(signal)));
}
