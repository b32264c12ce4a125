import type { Texts } from "../../base/texts/catalog.js";
import { en } from "../../base/texts/en.js";
import type { Cap } from "../../state/budgets/meters.js";
import { markRefusing, type Reading, readMeters, warnOnce } from "../../state/budgets/meters.js";
import { addToOutbox, notice } from "../../state/outbox/outbox.js";
import type { Directory } from "../access/recipients.js";
import { findOwner } from "../access/recipients.js";
import type { Parts } from "../services.js";
import type { Refusal } from "./allowance.js";
import { describeWarning } from "./describe.js";
import { OverBudget, reasonFor } from "./refusal.js";

/** What it takes to hold a cap, and to tell the owner about it. */
export type BudgetParts = Directory & Pick<Parts, "timeZone" | "broadcast" | "log">;

const WARNING_PERCENT = 80;

export const isRunningOut = ({ spent, limit }: Pick<Reading, "spent" | "limit">) =>
  spent > 0 && 100 * spent >= WARNING_PERCENT * limit;

export async function warnIfRunningOut(parts: BudgetParts, caps: readonly Cap[], date: string): Promise<void> {
  for (const reading of await readMeters(parts.store, caps, date)) {
    if (isRunningOut(reading)) await warnOwner(parts, reading, date);
  }
}

/** One oversized message must not use up the owner's one warning. A heartbeat or a run may have nobody else to tell. */
export async function warnOfRefusal(parts: BudgetParts, { reading, isTooLarge }: Refusal, date: string): Promise<void> {
  if (!reading.isRefusing) await parts.store.commit({ changes: [markRefusing(reading, date)] });
  if (!isTooLarge || ["heartbeat", "run"].includes(reading.payer.scope)) await warnOwner(parts, reading, date);
}

export async function refuse(parts: BudgetParts, refusal: Refusal, date: string): Promise<never> {
  await warnOfRefusal(parts, refusal, date);
  throw new OverBudget(reasonFor(refusal));
}

/** Once for a cap in each of its periods, however many workers notice. The log has it too, as there may be no owner. */
async function warnOwner(parts: BudgetParts, reading: Reading, date: string): Promise<void> {
  if (reading.wasWarned) return;
  const { store, registry, broadcast, log } = parts;
  const owner = await findOwner(parts, { target: "owner" });
  const wording = (texts: Texts) => describeWarning(reading, texts);

  const told = owner
    ? addToOutbox(owner.replyTo, [notice(wording(registry.catalog.texts(owner.locale)))], store.now())
    : [];
  if (!(await warnOnce(store, reading, date, told))) return;
  log.warn(wording(en));
  if (owner) broadcast.publish({ type: "outbox", to: owner.replyTo });
}
