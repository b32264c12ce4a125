import { z } from "zod";
import { fetchWithoutTimeout } from "../../base/fetch-without-timeout.js";
import { readJson } from "../../base/json.js";
import { urlUnder } from "../../base/url.js";
import { httpFailure, unreachable } from "../../core/provider/failure.js";
import type { Api, Endpoint } from "../../core/provider/provider.js";
import {
  anthropicHeaders,
  anthropicRoot,
  bearerHeaders,
  geminiRoot,
  ollamaRoot,
} from "../../models/providers/wire/addresses.js";
import { type Finding, ok, problem, unchecked, warning } from "./check.js";

export interface Target {
  name: string;
  /** Where the configuration describes it. */
  setting: string;
  api: Exclude<Api, "bedrock-converse-stream">;
  endpoint: Pick<Endpoint, "baseUrl" | "headers">;
  apiKey: string | undefined;
  modelIds: string[];
}

interface Probe {
  url(baseUrl: string): string;
  headers(endpoint: Target["endpoint"], apiKey: string | undefined): Record<string, string>;
  /** For an API whose list is whole, and names the models as a request does. */
  listed?: z.ZodType<string[]>;
}

const OPENAI: Probe = {
  // OpenRouter lists its models to anyone, so that would say nothing of the key.
  url: (baseUrl) => urlUnder(baseUrl, new URL(baseUrl).hostname === "openrouter.ai" ? "/key" : "/models"),
  headers: bearerHeaders,
  listed: z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map(({ id }) => id)),
};

/** For each API, a request that needs the key and costs nothing. */
const PROBES: Record<Target["api"], Probe> = {
  "openai-completions": OPENAI,
  "openai-responses": OPENAI,
  "anthropic-messages": {
    url: (baseUrl) => `${anthropicRoot(baseUrl)}/v1/models`,
    headers: anthropicHeaders,
  },
  "google-generative-ai": {
    url(baseUrl) {
      const { root, apiVersion } = geminiRoot(baseUrl);
      return `${root}/${apiVersion}/models`;
    },
    headers: ({ headers }, apiKey) => ({ ...(apiKey && { "x-goog-api-key": apiKey }), ...headers }),
  },
  ollama: {
    url: (baseUrl) => `${ollamaRoot(baseUrl)}/api/tags`,
    headers: bearerHeaders,
    listed: z
      .object({ models: z.array(z.object({ name: z.string() })) })
      .transform(({ models }) => models.flatMap(({ name }) => [name, name.replace(/:latest$/, "")])),
  },
};

export async function probe(target: Target, signal: AbortSignal): Promise<Finding> {
  const { name, setting, api, endpoint, apiKey } = target;
  const { url, headers } = PROBES[api];
  try {
    const response = await fetchWithoutTimeout(url(endpoint.baseUrl), { headers: headers(endpoint, apiKey), signal });
    if (response.status >= 300 && response.status < 400) {
      return problem(
        `${name}: ${httpFailure({ status: response.status, headers: response.headers, detail: "" }).message}`,
      );
    }
    return judge(target, response.status, await response.text());
  } catch (error) {
    return problem(
      `${name}: ${unreachable(endpoint.baseUrl, error).message}. Check the network and ${setting}.baseUrl.`,
    );
  }
}

function judge({ name, setting, api, endpoint, apiKey, modelIds }: Target, status: number, body: string): Finding {
  if (status < 300) {
    if (!readJson(body, z.unknown())) {
      return problem(`${name}: ${endpoint.baseUrl} answers, but not as an API does. Check ${setting}.baseUrl.`);
    }
    const { listed } = PROBES[api];
    const ids = listed && readJson(body, listed);
    const missing = ids ? modelIds.filter((id) => !ids.includes(id)) : [];
    return missing.length > 0
      ? warning(`${name} answers, but does not list ${missing.join(", ")}. Check the spelling, or install the model.`)
      : ok(`${name} answers${apiKey ? ", and does not refuse the key" : ""}.`);
  }

  switch (httpFailure({ status, detail: body }).kind) {
    case "bad_credentials":
      return problem(`${name} refused the key (${status}). Check ${setting}.apiKey, or the variable that holds it.`);
    case "no_credit":
      return problem(`${name} says that the account has no credit. Top it up.`);
    case "unavailable":
      return problem(`${name} answered with error ${status}. Try again later.`);
    default:
      return unchecked(`${name} would not list its models (${status}). If turns fail, check ${setting}.baseUrl.`);
  }
}
