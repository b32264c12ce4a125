import type { Handlers } from "../gateway/dispatch.js";
import { localDate } from "../runtime/time.js";
import { reportSpend, type SpendReport } from "../usage/ledger.js";

export type CostReport = SpendReport;

export const USAGE: Handlers<"usage.cost"> = {
  "usage.cost": ({ parts: { store, timeZone } }, { key = "" }) =>
    reportSpend(store, { session: key, date: localDate(Date.now(), timeZone) }),
};
