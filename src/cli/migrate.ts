import type { BackendKind } from "../storage/open.js";
import { type CommonFlags, loadForAdmin } from "./context.js";
import { migrateData } from "./transfer/migrate.js";
import { describeTally } from "./transfer/stores.js";

const NEXT = { redis: "Redis. Start the bot with REDIS_URL set", sqlite: "SQLite. Start the bot without REDIS_URL" };

export async function migrate(flags: CommonFlags & { to: BackendKind; replace?: boolean }): Promise<void> {
  const { to, replace = false } = flags;
  const tally = await migrateData(await loadForAdmin(flags), { to, replace });
  console.log(`Moved ${describeTally(tally)} to ${NEXT[to]}.`);
}
