import { hasCounts, type Spend } from "../../core/provider/usage.js";
import { formatTokens } from "../../models/usage/format.js";
import { isOwnersDirectChat } from "../../state/sessions/inbox.js";
import { recentSpend, today } from "../../state/usage/ledger.js";
import { describeCost } from "../reply/footer.js";
import type { AdmittedMessage, Command } from "./command.js";

/** In a group, others would read an owner's answer too. */
export const seesAllSpend = ({ rights, message }: AdmittedMessage) => isOwnersDirectChat(rights, message.conversation);

export const usageCost: Command = {
  name: "usage cost",
  async run(request) {
    const { parts, person, session, texts } = request;
    const seesAll = seesAllSpend(request);
    const date = today(parts);
    const report = await recentSpend(parts.store, { session: session.key, sender: person, date, ofEveryone: seesAll });

    const { usage } = texts;
    const row = (label: string, spend: Spend) => {
      const totals = usage.totals(
        hasCounts(spend) || spend.calls === 0 ? formatTokens(spend.total) : texts.unknown,
        spend.calls,
      );
      const isPartial = hasCounts(spend) && spend.unknownCalls > 0;
      const amounts = [describeCost(spend, texts), isPartial ? usage.atLeast(totals) : totals];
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
