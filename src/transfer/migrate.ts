import { randomUUID } from "node:crypto";
import { type Meta, readMeta, writeMeta } from "../backend/format.js";
import type { BackendKind } from "../backend/open.js";
import { type Place, withSource, withStorage } from "./place.js";
import { readData, refill, requireTarget, type Tally } from "./stores.js";

/** Copies the data to the other backend. The source keeps it, but is marked so that no bot starts on the stale copy. */
export function migrateData(place: Place, { to, replace }: { to: BackendKind; replace: boolean }): Promise<Tally> {
  return withSource(place, to === "redis" ? "sqlite" : "redis", "rewrite", (source) =>
    withStorage(place, to, "rewrite", async (target, name) => {
      const origin = await readMeta(source.store);
      const isWhereItCameFrom = ({ movedTo, migration }: Meta) => Boolean(movedTo) && migration === origin.migration;
      await requireTarget(target, name, (meta) => replace || isWhereItCameFrom(meta));

      const migration = randomUUID();
      const tally = await refill(target, readData(source), { command: "migrate", meta: { migration } });
      await writeMeta(source.store, { migration, movedTo: to });
      return tally;
    }),
  );
}
