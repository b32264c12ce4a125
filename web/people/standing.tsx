import type { PersonRow } from "../../src/server/api/client.js";
import { joined } from "../parts/isolated.js";
import { Badge } from "../parts/layout.js";
import { formatMoment } from "../parts/time.js";
import { t } from "../texts/texts.js";
import { BudgetBadge } from "../usage/budgets.js";

/** Who a person is to the bot, in one line. */
export function Standing({ row: { person, username, isOwner, isApproved, bans, budgets } }: { row: PersonRow }) {
  const [fullest] = budgets;
  return (
    <span class="facts">
      <bdi class="muted">{person}</bdi>
      {username && <bdi class="muted" dir="ltr">{`@${username}`}</bdi>}
      {isOwner && <Badge tone="good">{t.people.owner}</Badge>}
      {isApproved && <Badge tone="good">{t.people.only.approved}</Badge>}
      {bans.map(({ where, untilMs }) => (
        <Badge key={where} tone="bad">
          {joined(t.people.only.banned, where === "*" ? "" : where, untilMs && t.people.until(formatMoment(untilMs)))}
        </Badge>
      ))}
      {fullest && <BudgetBadge budget={fullest} />}
    </span>
  );
}
