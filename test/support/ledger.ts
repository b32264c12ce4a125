import { linesOn, withSpend } from "../../src/state/usage/ledger.js";

export async function readLines(store, day) {
  const all = [];
  for await (const lines of linesOn(store, day)) all.push(...(await withSpend(store, lines)));
  return all;
}
