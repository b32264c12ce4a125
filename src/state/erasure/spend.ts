import { DAY_MS } from "../../base/time.js";
import type { Change, Store } from "../../storage/backend.js";
import { meterKey } from "../budgets/keys.js";
import { daySpendKey, spendLineKey, spendLinesKey, spendOfKey } from "../usage/keys.js";
import { linesOf, NO_GROUP, UNKNOWN_GROUP } from "../usage/ledger.js";
import { NOBODY } from "./redaction.js";

const LONGEST_MONTH_MS = 32 * DAY_MS;

/**
 * Moves a person's lines in the ledger to those of nobody, so that every total stays. This month's meter stays until the
 * month is over, or erasing would refill their budget. With `before`, it moves only the lines of earlier dates, and
 * those lose their group too, as a line for each group and day would make the store grow for ever.
 */
export async function eraseSpend(store: Store, person: string, today: string, before?: string): Promise<void> {
  const eraseLine = async ({ date, line, member }: Awaited<ReturnType<typeof linesOf>>[number]) => {
    const [model, agent, , cause, group = UNKNOWN_GROUP]: string[] = JSON.parse(line);
    const keepsGroup = before === undefined || group === NO_GROUP;
    const nameless = JSON.stringify([model, agent, NOBODY, cause, keepsGroup ? group : UNKNOWN_GROUP]);
    const record = spendLineKey({ date, line });
    const month = date.slice(0, 7);
    const meter = meterKey({ scope: "sender", id: person, month });

    for (let isDone = false; !isDone; ) {
      const fields = await store.get(record);
      const amounts = Object.fromEntries(Object.entries(fields).map(([name, amount]) => [name, Number(amount)]));
      const changes: Change[] = [
        { op: "add", record: spendLineKey({ date, line: nameless }), amounts },
        { op: "index", index: spendLinesKey({ date }), member: nameless, score: 0 },
        { op: "delete", record },
        { op: "delete", record: daySpendKey({ date, sender: person }) },
        { op: "unindex", index: spendLinesKey({ date }), member: line },
        { op: "unindex", index: spendOfKey({ sender: person }), member },
        month < today.slice(0, 7)
          ? { op: "delete", record: meter }
          : { op: "set", record: meter, fields: {}, ttlMs: LONGEST_MONTH_MS },
      ];
      isDone = await store.commit({ guards: [{ record, field: "calls", equals: fields.calls ?? null }], changes });
    }
  };
  const lines = (await linesOf(store, person)).filter(({ date }) => before === undefined || date < before);
  await Promise.all(lines.map(eraseLine));
}
