import { Select } from "../parts/select.js";
import type { Query } from "../shell/query.js";
import { t } from "../texts/texts.js";
import { countDays } from "./days.js";

const PERIODS = [1, 7, 30, 90];

interface Props {
  days: number;
  /** Whether the period ends today, whichever day that is. */
  isRecent: boolean;
  shown: { from: string; until: string };
  onChange(changes: Query): void;
}

export function Period({ days, isRecent, shown: { from, until }, onChange }: Props) {
  const isListed = isRecent && PERIODS.includes(days);
  const options = PERIODS.map((count) => ({
    id: String(count),
    label: count === 1 ? t.budgets.periods.daily : t.usage.days(count),
  }));

  /** A day that is chosen beyond the other end takes that end along. */
  const date = (label: string, value: string, rangeFor: (day: string) => [string, string]) => (
    <label class="date">
      {label}
      <input
        type="date"
        min="2020-01-01"
        max="2099-12-31"
        value={value}
        onChange={({ currentTarget: input }) => {
          const [first, last] = rangeFor(input.value);
          if (input.value && input.validity.valid) onChange({ days: String(countDays(first, last)), until: last });
        }}
      />
    </label>
  );
  return (
    <>
      <Select
        label={t.usage.period}
        value={isListed ? String(days) : ""}
        options={isListed ? options : [...options, { id: "", label: t.usage.chosenDays }]}
        onChoose={(id) => onChange({ days: id, until: undefined })}
      />
      {date(t.usage.from, from, (day) => [day, day > until ? day : until])}
      {date(t.usage.until, until, (day) => [from && from < day ? from : day, day])}
    </>
  );
}
