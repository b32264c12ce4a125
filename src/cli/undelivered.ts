import { printable } from "../base/text.js";
import { operate } from "./admin.js";
import type { CommonFlags } from "./context.js";

export async function undelivered(flags: CommonFlags & { retry?: string; dismiss?: string }): Promise<void> {
  if (flags.dismiss !== undefined) {
    await operate(flags, "undelivered.dismiss", { id: flags.dismiss });
    console.log("It is off the list, and will not be sent.");
    return;
  }
  if (flags.retry !== undefined) {
    await operate(flags, "undelivered.retry", { id: flags.retry });
    console.log("It is back in the outbox.");
    return;
  }

  const { replies } = await operate(flags, "undelivered.list", {});
  if (replies.length === 0) console.log("No platform has refused a reply.");
  for (const { id, atMs, account, chat, reason, text, piecesSent } of replies) {
    console.log(`${id}  ${new Date(atMs).toISOString()}  ${account}  chat ${chat}  ${printable(reason)}`);
    console.log(`  ${printable(text)}`);
    if (piecesSent > 0) console.log(`  Parts that arrived, which a retry leaves out: ${piecesSent}`);
  }
}
