import { printable } from "../base/text.js";
import { operate } from "./admin.js";
import type { CommonFlags } from "./context.js";
import { formatTable } from "./table.js";

type Flags = CommonFlags & { days?: number; rating?: "up" | "down"; limit?: number; json?: boolean };

export async function feedback(flags: Flags): Promise<void> {
  const { days, rating, limit } = flags;
  const report = await operate(flags, "feedback.report", { days, rating, limit });
  if (flags.json) return console.log(JSON.stringify(report));

  const { total, rows, latest } = report;
  if (rows.length === 0) return console.log("No answer was rated in that time.");
  const counts = [...rows, { agent: "Total", model: "", ...total }].map(({ agent, model, up, down }) =>
    [agent, model, String(up), String(down)].map((cell) => printable(cell)),
  );
  console.log(formatTable([["Agent", "Model", "Up", "Down"], ...counts], 2));
  for (const { atMs, rating, person, session, position } of latest) {
    console.log(`\n${new Date(atMs).toISOString()} thumbs ${rating} from ${printable(person)}`);
    console.log(`  ${printable(session)} --before ${position + 1}`);
  }
  if (latest.length > 0) console.log("\nTo read an answer, give its second line to `natter sessions show`.");
}
