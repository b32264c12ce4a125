export function traceLines(trace: readonly string[]): string[] {
  return trace.map((line) => `🔎 ${line}`);
}
