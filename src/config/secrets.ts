import type { Channel } from "../channel/channel.js";
import { mcpSecrets } from "../mcp/settings.js";
import type { Setup } from "../parts.js";
import { programSecrets } from "../providers/runtimes/settings.js";

/** Every secret that a bot was configured with. */
export function secretsOf({ config, models, registry }: Setup, channels: readonly Channel[]): (string | undefined)[] {
  const redisPassword = config.queue.redisUrl && new URL(config.queue.redisUrl).password;
  const secretHeaders = (headers: Readonly<Record<string, string>>) =>
    Object.entries(headers).flatMap(([name, value]) => (/auth|key|token|secret|cookie/i.test(name) ? value : []));

  return [
    ...models.list().flatMap(({ endpoint }) => [...endpoint.apiKeys, ...secretHeaders(endpoint.headers)]),
    ...Object.values(config.models.providers).map(({ apiKey }) => apiKey),
    ...Object.values(config.auth.profiles).flatMap(({ key, token }) => [key, token]),
    ...channels.flatMap(({ secrets = [] }) => secrets),
    ...registry.secrets,
    config.tools.media.audio?.apiKey,
    ...programSecrets(config),
    ...mcpSecrets(config.mcp.servers),
    config.gateway.auth.token,
    ...config.gateway.auth.tokens.map(({ token }) => token),
    redisPassword,
  ];
}
