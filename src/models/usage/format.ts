import { NANO_PER_USD } from "../../core/provider/usage.js";

/** `340`, `1.2k`, `50k`, `1m`. */
export function formatTokens(count: number): string {
  if (count < 1000) return String(count);
  const [scaled, unit] = count < 999_500 ? [count / 1e3, "k"] : [count / 1e6, "m"];
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))}${unit}`;
}

/** Small amounts keep the digits that tell them apart: `$12.40`, `$0.0087`. */
export function formatUsd(nanoUsd: number): string {
  const usd = nanoUsd / NANO_PER_USD;
  if (usd > 0 && usd < 0.00005) return "<$0.0001";
  return `$${usd.toFixed(usd === 0 || usd >= 0.1 ? 2 : 4)}`;
}

/** Every digit, for a program or a spreadsheet to read: `0.008700000`. */
export function exactUsd(nanoUsd: number): string {
  const digits = String(nanoUsd).padStart(10, "0");
  return `${digits.slice(0, -9)}.${digits.slice(-9)}`;
}

export function formatPercent(part: number, whole: number): string {
  const percent = (100 * part) / whole;
  return percent > 0 && percent < 1 ? "<1%" : `${Math.round(percent)}%`;
}

/** `50k/200k (25%)` */
export function formatFill(usedTokens: number, windowTokens: number): string {
  return `${formatTokens(usedTokens)}/${formatTokens(windowTokens)} (${formatPercent(usedTokens, windowTokens)})`;
}
