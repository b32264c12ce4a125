import type { Model } from "../providers/provider.js";
import { formatTokens } from "../usage/format.js";
import { type CommonFlags, load } from "./context.js";

const COLUMNS: Record<string, (model: Model) => string> = {
  Model: ({ ref, alias }) => (alias ? `${ref} (${alias})` : ref),
  Window: ({ contextWindow }) => formatTokens(contextWindow),
  Input: ({ input = ["text"] }) => input.join(", "),
  "$ per 1m in / out": ({ cost }) => (cost ? `${cost.input} / ${cost.output}` : "unknown"),
  Fast: ({ hasFastRoute }) => (hasFastRoute ? "yes" : "no"),
  Default: ({ thinking }) =>
    thinking.levels.find(({ id }) => id === thinking.defaultLevel)?.label ?? thinking.defaultLevel,
  "Thinking levels": ({ thinking }) => thinking.levels.map(({ id, label }) => label ?? id).join(", "),
};

export async function list(flags: CommonFlags): Promise<void> {
  const models = (await load(flags)).setup.models.list();
  const columns = Object.entries(COLUMNS).map(([heading, cellOf]) => {
    const cells = [heading, ...models.map(cellOf)];
    const width = Math.max(...cells.map(({ length }) => length));
    return cells.map((cell) => cell.padEnd(width));
  });

  for (let row = 0; row <= models.length; row += 1) {
    const cells = columns.map((column) => column[row]);
    console.log(cells.join("  ").trimEnd());
  }
}
