import { randomUUID } from "node:crypto";
import { META, type Meta, readMeta } from "../../storage/format.js";
import type { BackendKind } from "../../storage/open.js";
import { settleRestore } from "../../storage/staging.js";
import { type TransferContext, withSource, withTarget } from "./open.js";
import { readData, refill, requireTarget, type Tally } from "./stores.js";

/** Copies the data to the other backend. The source keeps it, but is marked so that no bot starts on the stale copy. */
export function migrateData(
  context: TransferContext,
  { to, replace }: { to: BackendKind; replace: boolean },
): Promise<Tally> {
  return withSource(context, to === "redis" ? "sqlite" : "redis", "rewrite", (source) =>
    withTarget(context, to, async (target) => {
      const origin = await readMeta(source.store);
      const isWhereItCameFrom = ({ movedTo, migration }: Meta) => Boolean(movedTo) && migration === origin.migration;
      await requireTarget(target, (meta) => replace || isWhereItCameFrom(meta));
      // This changes nothing. It stops a source that can be read but not marked before the bot is pointed at the copy.
      await source.contents.annotate(META, { format: String(origin.format) });
      await settleRestore(context.setup.stateDir, source);

      const migration = randomUUID();
      const meta = { id: randomUUID(), migration, format: origin.format };
      const tally = await refill(target, readData(source), { meta });
      await source.contents.annotate(META, { migration, movedTo: to });
      return tally;
    }),
  );
}
