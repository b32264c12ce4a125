import { listUndelivered } from "../outbox/outbox.js";
import { type CommonFlags, printable, withStore } from "./context.js";

export function undelivered(flags: CommonFlags): Promise<void> {
  return withStore(flags, async (store) => {
    const refused = await listUndelivered(store);
    if (refused.length === 0) console.log("No platform has refused a reply.");

    for (const { atMs, account, reason, item } of refused) {
      console.log(`${new Date(atMs).toISOString()}  ${account}  chat ${item.conversation.id}  ${printable(reason)}`);
      console.log(`  ${printable(item.markdown ?? item.text ?? "")}`);
    }
  });
}
