import { describe, expect, test } from "vitest";
import { changesToErase, findKind, KINDS } from "../../src/state/catalog.js";
import { BACKENDS } from "../support/world.js";
import { backUp } from "./back-up.js";
import { startBusyBot } from "./busy-bot.js";

// The first takes a worker that dies, the second is gone once the bot has read it, and the third takes a trimmed log.
// The last is gone once a run's answer has arrived.
const HARD_TO_CATCH = ["lapsed:{id}", "schedule-changes", "log-start:{log}", "unsent-of-run:{run}"];
// These take an erasure, retention or an older store, which `test/people` has.
const OF_ERASING = ["erased:{digest}", "erasure:{id}", "erasures", "retention", "image-uses:{name}", "session-names"];

/** A line for each field, value and member, with its key. */
const linesIn = (items) =>
  items.flatMap((item) =>
    (item.values ?? item.members ?? Object.entries(item.fields)).map((piece) => ({
      kind: findKind(item).kind,
      text: `${item.key} ${JSON.stringify(piece)}`,
    })),
  );

const textsOf = (lines) => lines.map(({ text }) => text).sort();

describe.each(BACKENDS)("a busy bot on the %s backend", (backend) => {
  test("stores only declared kinds, each for as long as it declares", async () => {
    const bot = await startBusyBot(backend);
    const items = await backUp(bot);
    expect(items.filter((item) => !findKind(item)).map(({ kind, key }) => `${kind} ${key}`)).toEqual([]);

    const misdeclared = items.filter((item) => {
      const { lifetime } = findKind(item).kind;
      if (lifetime === "chosen_by_writer") return false;
      const { ttlMs } = lifetime;
      return ttlMs ? !(item.expiresAtMs <= Date.now() + ttlMs + 1000) : item.expiresAtMs !== undefined;
    });
    expect(misdeclared.map(({ key }) => key)).toEqual([]);

    // A new kind fails here until the busy bot is given a reason to store it.
    const stored = new Set(items.map((item) => findKind(item).kind));
    const absent = KINDS.filter((kind) => !stored.has(kind)).map(({ pattern }) => pattern);
    expect(absent.filter((pattern) => ![...HARD_TO_CATCH, ...OF_ERASING].includes(pattern)).sort()).toEqual([
      "lease:{name}",
      "mcp-login:{server}",
      "meta",
    ]);
  });

  test("can erase an owner, which leaves none of their words and all of everybody else's data", async () => {
    const bot = await startBusyBot(backend);
    await bot.stop({ graceMs: 0 });

    for (const [name, owners] of [
      ["annika", [{ person: "desk:annika" }, { account: "desk:default", chat: "dm-annika" }]],
      ["carl", [{ person: "desk:carl" }, { account: "desk:default", chat: "dm-carl" }]],
      ["dagny", [{ person: "desk:dagny" }, { account: "desk:default", chat: "dm-dagny" }]],
    ]) {
      const items = await backUp(bot);
      const changes = owners.flatMap((owner) => items.flatMap((item) => changesToErase(owner, item)));
      await bot.store.commit({ changes });
      const [before, after] = [linesIn(items), linesIn(await backUp(bot))];

      const naming = (lines) => lines.filter(({ text }) => text.includes(name));
      expect(naming(before).length).toBeGreaterThan(naming(after).length);
      expect(textsOf(naming(after).filter(({ kind }) => !kind.erase?.never))).toEqual([]);
      expect(textsOf(after).filter((text) => new RegExp(`${name} (says|by name)`).test(text))).toEqual([]);

      // An index of bare ids loses those whose records went.
      const ids = changes.flatMap(({ op, record }) => (op === "delete" ? record.split(":").at(-1) : []));
      const bareIds = textsOf(after.filter(({ kind }) => kind.shape === "index"));
      expect(bareIds.filter((text) => ids.some((id) => text.includes(`["${id}",`)))).toEqual([]);

      // The total of the kept files falls by the owner's share.
      const isBots = (kind) => kind.owner === "bot" && kind.shape === "record" && kind.pattern !== "kept-bytes";
      const isOthers = ({ kind, text }) => /bertil|telegram|web|team/.test(text) || isBots(kind);
      expect(textsOf(after.filter(isOthers))).toEqual(textsOf(before.filter(isOthers)));
    }
  });
});
