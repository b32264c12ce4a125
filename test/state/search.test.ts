import { expect, test, vi } from "vitest";
import { findPeople, unlistPerson, updatePerson } from "../../src/state/people/people.js";
import { enterInDirectory, findSessions, updateDirectory } from "../../src/state/sessions/directory.js";
import { loadSession } from "../../src/state/sessions/session.js";
import { createWorld } from "../support/world.js";
import { storeOf } from "../usage/support.js";

const keyOf = (id) => `main:telegram:default:direct:${id}`;
const query = (search, from = 0) => ({ search, from, limit: 50 });
const newStore = async () => storeOf(await createWorld());

test.each([
  ["Łukasz Groß", "lukasz gross"],
  ["علي كريمي", "علی کری"],
  ["李明", "李"],
  ["Ｏ'Neil", "o neil"],
])("%s is found by %s", async (name, words) => {
  const store = await newStore();
  await store.commit({ changes: await updatePerson(store, "desk:1", { name }) });
  expect((await findPeople(store, query(words))).ids).toEqual(["desk:1"]);
  expect((await findPeople(store, query("%"))).ids).toEqual([]);
});

test("a search reads only the entries that begin like its rarest word, and pages without gaps", async () => {
  const store = await newStore();
  const ids = Array.from({ length: 1200 }, (_, id) => id);
  await store.commit({ changes: ids.flatMap((id) => enterInDirectory(keyOf(id), { name: `Person ${id}` }, id)) });

  const get = vi.spyOn(store, "get");
  expect((await findSessions(store, query("person telegram 1077"))).ids).toEqual([keyOf(1077)]);
  expect(get).toHaveBeenCalledTimes(11);
  for (const words of ["telma", "pz"]) expect((await findSessions(store, query(words))).ids).toEqual([]);
  expect(get).toHaveBeenCalledTimes(11);
  expect((await findSessions(store, query("telegram"))).ids).toHaveLength(50);

  const found = [];
  for (let next = 0; next !== undefined; ) {
    const page = await findSessions(store, query("person 11", next));
    found.push(...page.ids);
    next = page.next;
  }
  expect(found).toEqual(
    ids
      .filter((id) => String(id).startsWith("11"))
      .reverse()
      .map(keyOf),
  );
});

test.each([
  ["a phone number", "whatsapp:989120000777", 100],
  ["a username", "member777", 111],
])("%s that begins like all the others is found without reading them", async (_, words, mostReads) => {
  const store = await newStore();
  const keyFor = (i) => `main:whatsapp:default:direct:${989_120_000_000 + i}`;
  const changes = Array.from({ length: 1000 }, (_, i) =>
    enterInDirectory(keyFor(i), { username: `member${i}`, name: "" }, i),
  );
  await store.commit({ changes: changes.flat() });

  const get = vi.spyOn(store, "get");
  expect((await findSessions(store, query(words))).ids).toEqual([keyFor(777)]);
  expect(get.mock.calls.length).toBeLessThanOrEqual(mostReads);
});

test("a name that has not changed costs nothing", async () => {
  const store = await newStore();
  const update = async (names) => updateDirectory(store, await loadSession(store, keyOf(1)), names, 1);
  await store.commit({ changes: await update({ name: "Ann" }) });
  expect([await update({ name: "Ann" }), await update({})]).toEqual([[], []]);
  expect(await update({ name: "Ann", username: "ann" })).not.toEqual([]);
});

test("two renamings that cross leave nothing behind for erasing to miss", async () => {
  const store = await newStore();
  const renamings = await Promise.all(["Bob", "Cat"].map((name) => updatePerson(store, "desk:1", { name })));
  for (const changes of renamings) await store.commit({ changes });
  await store.commit({ changes: await unlistPerson(store, "desk:1") });
  expect(await store.members("search:people:bob")).toEqual([]);
});
