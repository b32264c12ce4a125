import fc from "fast-check";
import { expect, test } from "vitest";
import { Slots } from "../../src/chat/turn/drain/slots.js";

test("each flooding sender gets half of what the others left, and a newcomer always gets one", () => {
  const slots = new Slots(16);
  const flood = (person) => Array.from({ length: 20 }, (_, i) => slots.take(person, `${person}${i}`)).filter(Boolean);
  expect([..."abcde"].map((person) => flood(person).length)).toEqual([8, 4, 2, 1, 1]);
});

test("every session that was turned down is woken, even if those before it run in another process", () => {
  const senders = fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 40 });
  const property = fc.property(senders, fc.integer({ min: 1, max: 8 }), (people, count) => {
    const slots = new Slots(count);
    const asked = people.map((person, i) => ({ person, key: `s${i}`, isRunning: slots.take(person, `s${i}`) }));

    const woken = asked.filter(({ isRunning }) => isRunning).flatMap(({ person }) => slots.release(person));
    expect(woken.sort()).toEqual(asked.flatMap(({ key, isRunning }) => (isRunning ? [] : key)).sort());
  });
  fc.assert(property, { seed: 1 });
});
