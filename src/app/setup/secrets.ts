import { unescape as decodePercent } from "node:querystring";
import { Secrets } from "../../base/logging/secrets.js";
import { proxyAddresses } from "../../base/proxy/proxy.js";
import type { Channel } from "../../core/channel/channel.js";
import type { Config } from "../config/schema.js";
import type { Setup } from "../services.js";

/** Of a header, a variable or a parameter of a URL. */
export const SECRET_NAME = /auth|key|token|secret|password|cookie/i;

/** Every secret that a bot was configured with. */
export function secretsOf(setup: Setup, channels: readonly Channel[]): Secrets {
  const secrets = new Secrets();
  secrets.add(...secretValuesOf(setup, channels));
  return secrets;
}

export function secretValuesOf(
  { config, env, models, registry }: Setup,
  channels: readonly Channel[],
): (string | undefined)[] {
  return [
    ...models
      .list()
      .flatMap(({ endpoint }) => [
        ...endpoint.apiKeys,
        endpoint.aws?.credentials?.secretAccessKey,
        endpoint.aws?.credentials?.sessionToken,
        ...secretsAmong(endpoint.headers),
        ...secretsInUrl(endpoint.baseUrl),
      ]),
    ...Object.values(config.models.providers).map(({ apiKey }) => apiKey),
    ...Object.values(config.auth.profiles).flatMap(({ key, token }) => [key, token]),
    ...channels.flatMap(({ secrets = [] }) => secrets),
    ...registry.secrets,
    config.tools.media.audio?.apiKey,
    config.tools.media.speech?.apiKey,
    config.tools.web.search?.apiKey,
    ...Object.values(config.agents.defaults.cliBackends).flatMap(({ env }) => secretsInEnv(env)),
    ...Object.values(config.mcp.servers).flatMap(({ env = {}, headers = {}, oauth }) => [
      oauth?.clientSecret,
      oauth?.privateKey,
      oauth?.identityProvider?.clientSecret,
      ...secretsInEnv(env),
      ...secretsAmong(headers),
    ]),
    ...Object.values(config.hooks).map(({ token }) => token),
    config.gateway.auth.token,
    ...config.gateway.auth.tokens.map(({ token }) => token),
    ...[...addressesIn(config), ...proxyAddresses(env)].flatMap((url) => secretsInUrl(url)),
  ];
}

function addressesIn({ models, mcp, tools, queue }: Config): (string | undefined)[] {
  return [
    ...Object.values(models.providers).flatMap(({ baseUrl, quota }) => [baseUrl, quota?.url]),
    ...Object.values(models.pricing.catalogs),
    ...Object.values(mcp.servers).map(({ url }) => url),
    tools.media.audio?.baseUrl,
    tools.media.speech?.baseUrl,
    tools.web.search?.baseUrl,
    queue.redisUrl,
  ];
}

/** Of the variables that a child process is given. */
function secretsInEnv(env: Readonly<Record<string, string>>): string[] {
  return [...secretsAmong(env), ...Object.values(env).flatMap((value) => secretsInUrl(value))];
}

/** Without a header's scheme, as a server that refuses a token quotes it bare. */
function secretsAmong(values: Readonly<Record<string, string>>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    SECRET_NAME.test(name) ? value.replace(/^(Bearer|Basic) /i, "") : [],
  );
}

/** Both as written and as the server reads them. */
function secretsInUrl(url = ""): string[] {
  if (!URL.canParse(url)) return [];
  const { password, search } = new URL(url);
  const query = Object.fromEntries(
    [...search.matchAll(/([^?&=]+)=([^&]*)/g)].map(([, name = "", value = ""]) => [name, value]),
  );
  return [password, ...secretsAmong(query)].flatMap((secret) => [secret, decodePercent(secret)]);
}
