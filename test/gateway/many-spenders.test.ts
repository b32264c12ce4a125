import { expect, test } from "vitest";
import { localDate } from "../../src/base/time.js";
import { makeUsage } from "../../src/core/provider/usage.js";
import { chargeMeters } from "../../src/state/budgets/meters.js";
import { enterPerson, noteChat } from "../../src/state/people/people.js";
import { bookCalls } from "../../src/state/usage/ledger.js";
import { commitTo, startGateway } from "./support.js";

const daily = (tokens) => ({ daily: { tokens } });
const idsFrom = (first, count) => Array.from({ length: count }, (_, i) => first + i);

function spend(id, tokens, group) {
  const [person, date] = [`telegram:${id}`, localDate(Date.now(), "UTC")];
  const session = `main:telegram:default:${group ? `group:${group}` : `direct:${id}`}`;
  const call = { model: "a/b", usage: makeUsage({ input: tokens }) };
  return [
    ...enterPerson(person, { name: `Person ${id}` }),
    noteChat(person, { session, account: "telegram:default", chat: String(group ?? id) }),
    ...bookCalls([call], { session, sender: person, agent: "main", cause: "chat", date }),
    ...chargeMeters([{ scope: "sender", id: person }], date, { tokens, usd: 0, estimates: 0 }),
  ];
}

/** The members have spent most and have no cap. The guest of a group has spent least, and is nearest to theirs. */
async function startCrowd() {
  const [members, strangers] = [idsFrom(1000, 450), idsFrom(2000, 450)];
  const telegram = { dmPolicy: "open", allowFrom: members, groups: { "-100": { budget: daily(10_000) } } };
  const bot = await startGateway({
    config: {
      agents: { defaults: { userTimezone: "UTC" } },
      budgets: { stranger: daily(100_000) },
      channels: { telegram },
    },
  });
  await commitTo(bot, [
    ...members.flatMap((id) => spend(id, 500_000)),
    ...strangers.flatMap((id, i) => spend(id, 35_300 + 100 * i)),
    ...spend(3000, 9000, -100),
  ]);
  return bot.join();
}

test("the fullest budgets are found behind hundreds of people who spent more and have no cap", async () => {
  const client = await startCrowd();
  const { budgets } = await client.call("usage.budgets", {});
  const expected = [3000, ...idsFrom(2401, 49).reverse()].map((id) => `telegram:${id}`);
  expect(budgets.map(({ payer }) => payer.id)).toEqual(expected);
  expect(budgets[0]).toMatchObject({ name: "Person 3000", spent: 9000, limit: 10_000 });

  const { people } = await client.call("people.list", { only: "near_cap" });
  expect(people.map(({ person }) => person)).toEqual(expected.slice(0, 4));
});

test("a report of hundreds of people has each once, with their name unless that is declined", async () => {
  const client = await startCrowd();
  const { rows, names, total } = await client.call("usage.cost", { by: ["sender"] });
  expect([rows.length, Object.keys(names).length, total.calls]).toEqual([901, 901, 901]);

  const one = await client.call("usage.cost", { by: ["sender"], sender: "telegram:2449", withNames: false });
  expect([one.rows.length, one.total.total, one.names]).toEqual([1, 80_200, {}]);
});
