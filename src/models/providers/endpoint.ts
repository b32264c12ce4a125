import { MINUTE_MS, SECOND_MS } from "../../base/time.js";
import { basicLogin, withoutLogin } from "../../base/url.js";
import type { Env } from "../../core/config/environment.js";
import type { ConfigFault } from "../../core/config/faults.js";
import type { Api, AwsAccess, Endpoint, Provider } from "../../core/provider/provider.js";
import type { ModelsConfig } from "../config.js";

const DEFAULT_SILENCE_LIMIT_MS = 3 * MINUTE_MS;
const DEFAULT_THINKING_LIMIT_MS = 60 * MINUTE_MS;

type Sections = Pick<ModelsConfig, "models" | "auth">;

/** Where a provider's requests go and what they carry, from the provider's own facts and the operator's. */
export function resolveEndpoint(
  provider: Provider,
  { api, config, env }: { api: Api; config: Sections; env: Env },
): { endpoint: Endpoint; faults: ConfigFault[] } {
  const configured = config.models.providers[provider.id];
  const aws = api === "bedrock-converse-stream" ? awsAccess(configured, env) : undefined;
  const vendorUrl = provider.baseUrl ?? (aws && `https://bedrock-runtime.${aws.region}.amazonaws.com`);
  const limitMs = configured?.timeoutSeconds && configured.timeoutSeconds * SECOND_MS;
  const address = configured?.baseUrl ?? vendorUrl ?? "";
  const authorization = URL.canParse(address) && basicLogin(new URL(address));
  const endpoint: Endpoint = {
    baseUrl: withoutLogin(address),
    isVendors: isVendorsServer(vendorUrl, configured?.baseUrl),
    apiKeys: aws && configured?.auth === "aws-sdk" ? [] : keysFor(provider, config, env),
    headers: headersFrom({ ...(authorization && { authorization }), ...configured?.headers }),
    silenceLimitMs: limitMs ?? DEFAULT_SILENCE_LIMIT_MS,
    thinkingLimitMs: limitMs ?? DEFAULT_THINKING_LIMIT_MS,
    aws,
  };

  const faults: ConfigFault[] = [];
  const path = ["models", "providers", provider.id];
  if (!endpoint.baseUrl && !provider.call) {
    faults.push({
      path: [...path, "baseUrl"],
      kind: "missing",
      message: "missing. Give the address of this provider's API.",
    });
  }
  if (endpoint.apiKeys.length === 0 && provider.keyVariables && !provider.isKeyOptional && !configured?.baseUrl) {
    const message = `missing. Set it, or set ${provider.keyVariables.join(" or ")} in the environment or in .env.`;
    faults.push({ path: [...path, "apiKey"], kind: "missing", message });
  }
  return { endpoint, faults };
}

/** Whether requests go to the vendor itself, and not to a proxy or a local server that goes by its name. */
export function isVendorsServer(vendorUrl: string | undefined, configuredUrl: string | undefined): boolean {
  return !configuredUrl || (vendorUrl !== undefined && new URL(vendorUrl).origin === new URL(configuredUrl).origin);
}

/** The environment counts only when configuration gives no key, so a stray variable is never charged. */
export function keysFor({ id, keyVariables = [] }: Provider, { models, auth }: Sections, env: Env): string[] {
  const profiles = Object.values(auth.profiles).filter(({ provider }) => provider === id);
  const configured = [models.providers[id]?.apiKey, ...profiles.map(({ key, token }) => key ?? token)];
  const keys = configured.some(Boolean) ? configured : keyVariables.map((name) => env[name]);
  return [...new Set(keys.flatMap((key) => key || []))];
}

/** Anthropic's `context-1m-*` betas are left out: the models that have that window need none. */
function headersFrom(configured: Record<string, string>): Record<string, string> {
  const named = Object.entries(configured).map(([name, value]): [string, string] => [name.toLowerCase(), value]);
  const { "anthropic-beta": listed = "", ...others } = Object.fromEntries(named);
  const betas = listed.split(/\s*,\s*/).filter((beta) => beta !== "" && !/^context-1m-/i.test(beta));
  return betas.length > 0 ? { ...others, "anthropic-beta": betas.join(",") } : others;
}

/** The credential chain sees only the process's own variables, so those from `.env` are handed to it. */
function awsAccess(configured: { region?: string; baseUrl?: string } | undefined, env: Env): AwsAccess {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_PROFILE: profile } = env;
  const inUrl = /bedrock-runtime(?:-fips)?\.([a-z\d-]+)\./.exec(configured?.baseUrl ?? "")?.[1];
  const region = configured?.region || inUrl || env.AWS_REGION || env.AWS_DEFAULT_REGION || "us-east-1";

  if (profile || !accessKeyId || !secretAccessKey) return { region, profile };
  return { region, credentials: { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN } };
}
