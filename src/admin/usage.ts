import type { Handlers } from "../gateway/dispatch.js";
import { usageReport } from "../usage/report.js";

export const USAGE: Handlers<"usage.cost"> = {
  "usage.cost": ({ parts }, query) => usageReport(parts, query),
};
