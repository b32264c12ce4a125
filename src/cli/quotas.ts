import { printable } from "../base/text.js";
import { localTime } from "../base/time.js";
import type { QuotaWindow } from "../core/provider/quota.js";
import type { QuotaReport } from "../models/quota-report.js";
import { formatPercent } from "../models/usage/format.js";

export function printQuotas(reports: readonly QuotaReport[], timeZone: string): void {
  console.log(`\nProvider quotas${reports.length === 0 ? ": no provider that reports one has a credential" : ""}`);
  for (const report of reports) {
    const name = report.key ? `${report.provider} (key ${report.key})` : report.provider;
    for (const line of describe(report, timeZone)) console.log(`  ${name}: ${printable(line)}`);
  }
}

function describe(report: QuotaReport, timeZone: string): string[] {
  if ("error" in report) return [`unknown: ${report.error}`];
  const lines = [
    ...report.windows.map((window) => describeWindow(window, timeZone)),
    ...(report.balances ?? []).map(({ amount, currency }) => `balance ${amount} ${currency}`),
  ];
  return lines.length > 0 ? lines : ["reports no windows"];
}

function describeWindow({ label, percentLeft, resetsAtMs }: QuotaWindow, timeZone: string): string {
  const left = `${formatPercent(percentLeft, 100)} left (${label})`;
  return resetsAtMs ? `${left}, resets ${localTime(resetsAtMs, timeZone)} ${timeZone}` : left;
}
