import type { Texts } from "../../base/texts/catalog.js";
import { hasCost, hasCounts, type Spend } from "../../core/provider/usage.js";
import { formatFill, formatTokens, formatUsd } from "../../models/usage/format.js";
import { fillTemplate, type TurnFacts } from "../../models/usage/template.js";

const SEPARATOR = " · ";

export function usageFooter(
  mode: "off" | "tokens" | "full",
  facts: TurnFacts,
  { template, texts }: { template: string | undefined; texts: Texts },
): string | undefined {
  if (mode === "off") return undefined;
  if (mode === "full" && template !== undefined) return fillTemplate(template, facts, texts.unknown);

  const { model, levels, spend, contextTokens } = facts;
  const { usage } = texts;
  const hasCacheTraffic = spend.cacheRead + spend.cacheWrite > 0;
  const brief = [
    describeTokens(spend, texts),
    hasCacheTraffic && usage.cache(formatTokens(spend.cacheRead), formatTokens(spend.cacheWrite)),
  ];
  const choices = [model.ref, usage.think(levels.think), usage.fast(levels.fast)];
  const totals = [
    usage.context(contextTokens === undefined ? texts.unknown : formatFill(contextTokens, model.contextWindow)),
    describeCost(spend, texts),
  ];
  // Short lines, which a phone does not break in mid-phrase.
  const lines = mode === "full" ? [brief, choices, totals] : [brief];
  return usage.footer(lines.map((line) => line.filter(Boolean).join(SEPARATOR)).join("\n"));
}

export function describeTokens(spend: Spend, texts: Texts): string {
  if (!hasCounts(spend)) return texts.unknown;
  const tokens = texts.usage.tokens(formatTokens(spend.input), formatTokens(spend.output));
  return spend.unknownCalls > 0 ? texts.usage.atLeast(tokens) : tokens;
}

/** Nothing, if no call had a price. */
export function describeCost(spend: Spend, texts: Texts): string | undefined {
  if (!hasCost(spend)) return undefined;
  const usd = formatUsd(spend.nanoUsd);
  return spend.unpricedCalls > 0 ? texts.usage.atLeast(usd) : usd;
}

export function traceLines(trace: readonly string[]): string[] {
  return trace.map((line) => `🔎 ${line}`);
}
