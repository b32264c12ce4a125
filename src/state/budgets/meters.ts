import type { Unit } from "../../core/provider/usage.js";
import { UNITS } from "../../core/provider/usage.js";
import type { Change, Fields, Guard, Store } from "../../storage/backend.js";
import { meterKey } from "./keys.js";

// A meter is one record for a payer's month: what was spent in it and on each of its days, and what is reserved now.
// Meters run with or without a budget, so that one set in mid-month counts the month so far.

export const PERIODS = ["monthly", "daily"] as const;

export type Period = (typeof PERIODS)[number];

/** Both are whole numbers: `usd` counts billionths of a dollar. */
export type Amounts = Record<Unit, number>;

/** Someone or something that a budget can be set for. */
export interface Payer {
  scope: "sender" | "agent" | "heartbeat" | "run" | "pool";
  /** A person, an agent's id, the caller of a run, or a pool's name. */
  id: string;
}

export interface Cap {
  payer: Payer;
  period: Period;
  unit: Unit;
  limit: number;
}

const meterOf = ({ scope, id }: Payer, date: string) => meterKey({ scope, id, month: date.slice(0, 7) });
const during = (period: Period, date: string, name: string) => `${period === "daily" ? date.slice(8) : "all"}:${name}`;
const heldField = (unit: Unit) => `held:${unit}`;
// With the limit in its name, a budget that is raised gets a warning of its own.
const warnedField = ({ period, unit, limit }: Cap, date: string) => during(period, date, `warned:${unit}:${limit}`);
const refusedField = ({ period, unit, limit }: Cap, date: string) => during(period, date, `refused:${unit}:${limit}`);

export interface Reading extends Cap {
  spent: number;
  /** Reserved by calls that are under way. */
  held: number;
  /** Whether part of `spent` is an estimate. */
  isEstimate: boolean;
  wasWarned: boolean;
  /** Whether it has turned a call away, and has paid for none since. */
  isRefusing: boolean;
}

export interface Charge extends Amounts {
  /** How many of the calls behind it were estimated. */
  estimates: number;
}

export function sumOf(charges: readonly Charge[]): Charge {
  const sum = (name: keyof Charge) => charges.reduce((total, charge) => total + charge[name], 0);
  return { tokens: sum("tokens"), usd: sum("usd"), estimates: sum("estimates") };
}

/** A charge for amounts that no provider has confirmed. */
export const estimated = (amounts: Amounts): Charge => ({ ...amounts, estimates: 1 });

/** Takes back a charge that was made earlier. */
export const refundOf = ({ tokens, usd, estimates }: Charge): Charge => ({
  tokens: -tokens,
  usd: -usd,
  estimates: -estimates,
});

export async function readMeters(store: Store, caps: readonly Cap[], date: string): Promise<Reading[]> {
  const meters = await Promise.all(caps.map(({ payer }) => store.get(meterOf(payer, date))));
  return caps.map((cap, i) => readingOf(cap, meters[i] ?? {}, date));
}

/** The readings of many payers at once, with one read for each payer however many caps it has. */
export async function readMetersOf(
  store: Store,
  payers: readonly Payer[],
  capsOf: (payer: Payer) => Cap[],
  date: string,
): Promise<Reading[][]> {
  const meters = await store.getMany(payers.map((payer) => meterOf(payer, date)));
  return payers.map((payer, i) => capsOf(payer).map((cap) => readingOf(cap, meters[i] ?? {}, date)));
}

function readingOf(cap: Cap, fields: Fields, date: string): Reading {
  const { payer, period, unit, limit } = cap;
  const spent = Number(fields[during(period, date, unit)] ?? 0);
  return {
    payer,
    period,
    unit,
    limit,
    spent,
    held: Number(fields[heldField(unit)] ?? 0),
    isEstimate: Number(fields[during(period, date, "estimates")] ?? 0) > 0,
    wasWarned: warnedField(cap, date) in fields,
    isRefusing: fields[refusedField(cap, date)] === String(spent),
  };
}

export function chargeMeters(payers: readonly Payer[], date: string, charge: Charge): Change[] {
  const counted = Object.entries(charge).filter(([, amount]) => amount !== 0);
  const fields = PERIODS.flatMap((period) => counted.map(([name, amount]) => [during(period, date, name), amount]));
  return addTo(payers, date, Object.fromEntries(fields));
}

export function changeHeld(payers: readonly Payer[], date: string, amounts: Amounts, sign: 1 | -1): Change[] {
  return addTo(payers, date, Object.fromEntries(UNITS.map((unit) => [heldField(unit), sign * amounts[unit]])));
}

function addTo(payers: readonly Payer[], date: string, amounts: Record<string, number>): Change[] {
  return payers.map((payer) => ({ op: "add", record: meterOf(payer, date), amounts }));
}

/** What is free always has room. */
export function hasRoom(caps: readonly Cap[], date: string, amounts: Amounts): Guard[] {
  return caps
    .filter(({ unit }) => amounts[unit] > 0)
    .map(({ payer, period, unit, limit }) => ({
      record: meterOf(payer, date),
      sumOf: [during(period, date, unit), heldField(unit)],
      atMost: limit - amounts[unit],
    }));
}

/** Notes that the owner has been warned of a cap, together with `warning`. It succeeds once in each of the cap's periods. */
export function warnOnce(store: Store, cap: Cap, date: string, warning: readonly Change[]): Promise<boolean> {
  const [record, field] = [meterOf(cap.payer, date), warnedField(cap, date)];
  return store.commit({
    guards: [{ record, field, equals: null }],
    changes: [{ op: "set", record, fields: { [field]: "1" } }, ...warning],
  });
}

export function markRefusing(reading: Reading, date: string): Change {
  const fields = { [refusedField(reading, date)]: String(reading.spent) };
  return { op: "set", record: meterOf(reading.payer, date), fields };
}
