// Where each API is, and how it takes a key. `natter doctor` reads this too, so it loads no SDK.

import type { Endpoint } from "../../../core/provider/provider.js";

const OAUTH_BETA = "oauth-2025-04-20";

export const anthropicRoot = (baseUrl: string) => baseUrl.replace(/\/v1$/, "");

export function anthropicHeaders(
  { headers }: Pick<Endpoint, "headers">,
  apiKey: string | undefined,
): Record<string, string> {
  const isToken = apiKey?.startsWith("sk-ant-oat");
  const betas = [headers["anthropic-beta"], isToken && OAUTH_BETA].filter(Boolean).join(",");
  return {
    "content-type": "application/json",
    "anthropic-version": "2023-06-01",
    ...(apiKey && (isToken ? { authorization: `Bearer ${apiKey}` } : { "x-api-key": apiKey })),
    ...headers,
    ...(betas && { "anthropic-beta": betas }),
    "user-agent": "natter",
  };
}

export function geminiRoot(baseUrl: string): { root: string; apiVersion: string } {
  const [, root = baseUrl, apiVersion = "v1beta"] = /^(.*?)(?:\/(v1\w*))?$/.exec(baseUrl) ?? [];
  return { root, apiVersion };
}

export const ollamaRoot = (baseUrl: string) => baseUrl.replace(/\/(v1|api)?$/, "");

export function bearerHeaders(
  { headers }: Pick<Endpoint, "headers">,
  apiKey: string | undefined,
): Record<string, string> {
  return { ...(apiKey && { authorization: `Bearer ${apiKey}` }), ...headers };
}
