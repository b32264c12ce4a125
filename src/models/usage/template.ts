import { hasCost, hasCounts, type Spend, type Usage } from "../../core/provider/usage.js";
import { formatPercent, formatUsd } from "./format.js";

/** What a footer can say about the turn that it ends. */
export interface TurnFacts {
  model: { provider: string; id: string; ref: string; name: string; contextWindow: number };
  levels: { think: string; fast: string; verbose: string; reasoning: string };
  spend: Spend;
  /** The prompt size of the turn's last call. */
  contextTokens: number | undefined;
  durationMs: number;
}

type Field = (facts: TurnFacts) => string | number | undefined;

const counter =
  (name: keyof Usage): Field =>
  ({ spend }) =>
    hasCounts(spend) ? spend[name] : undefined;

const FIELDS = new Map<string, Field>([
  ["model.id", ({ model }) => model.id],
  ["model.provider", ({ model }) => model.provider],
  ["model.ref", ({ model }) => model.ref],
  ["model.name", ({ model }) => model.name],
  ["levels.think", ({ levels }) => levels.think],
  ["levels.fast", ({ levels }) => levels.fast],
  ["levels.verbose", ({ levels }) => levels.verbose],
  ["levels.reasoning", ({ levels }) => levels.reasoning],
  ["context.used", ({ contextTokens }) => contextTokens],
  ["context.window", ({ model }) => model.contextWindow],
  ["context.percent", ({ contextTokens, model }) => contextTokens && formatPercent(contextTokens, model.contextWindow)],
  ["usage.input_tokens", counter("input")],
  ["usage.output_tokens", counter("output")],
  ["usage.cache_read_tokens", counter("cacheRead")],
  ["usage.cache_write_tokens", counter("cacheWrite")],
  ["usage.total_tokens", counter("total")],
  ["cost.turn_usd", ({ spend }) => (hasCost(spend) ? formatUsd(spend.nanoUsd) : undefined)],
  ["turn.duration_ms", ({ durationMs }) => durationMs],
  ["turn.duration_s", ({ durationMs }) => (durationMs / 1000).toFixed(1)],
]);

export const TEMPLATE_FIELDS = [...FIELDS.keys()];

const PLACEHOLDER = /\{([^{}]*)\}/g;

export function unknownFields(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => name.trim()).filter((name) => !FIELDS.has(name));
}

export function fillTemplate(template: string, facts: TurnFacts, unknown: string): string {
  return template.replace(PLACEHOLDER, (_, name: string) => String(FIELDS.get(name.trim())?.(facts) ?? unknown));
}
