import { describeCost } from "../reply/footer.js";
import { localDate } from "../runtime/time.js";
import { formatTokens } from "../usage/format.js";
import { reportSpend } from "../usage/ledger.js";
import type { Spend } from "../usage/usage.js";
import type { Command } from "./command.js";

export const usageCost: Command = {
  name: "usage cost",
  async run({ parts, message, person, rights, session, texts }) {
    // In a group, others would read an owner's answer too.
    const seesAll = rights.isOwner && message.conversation.kind === "direct";
    const date = localDate(Date.now(), parts.timeZone);
    const report = await reportSpend(parts.store, { session: session.key, person: seesAll ? undefined : person, date });

    const { usage } = texts;
    const row = (label: string, spend: Spend) => {
      const amounts = [describeCost(spend, texts), usage.totals(formatTokens(spend.total), spend.calls)];
      return `${label}: ${amounts.filter(Boolean).join(" · ")}`;
    };
    const { unpricedCalls } = report.last30Days;
    const lines = [
      seesAll ? usage.everyonesSpend : usage.yourSpend,
      row(usage.session, report.session),
      row(usage.today, report.today),
      row(usage.last30Days, report.last30Days),
      ...(unpricedCalls > 0 ? [usage.unpriced(unpricedCalls)] : []),
    ];
    return { reply: lines.join("\n") };
  },
};
