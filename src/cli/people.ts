import { open, rm } from "node:fs/promises";
import { codeOf, messageOf, NatterError } from "../base/errors.js";
import { printable } from "../base/text.js";
import type { Person, ReviewItem } from "../server/api/shapes.js";
import { operate, operating } from "./admin.js";
import type { CommonFlags } from "./context.js";

type Flags = CommonFlags & { json?: boolean };

export const who = ({ person, name }: Person) => printable(name ? `${person} (${name})` : person);

export async function list(flags: Flags & { search?: string; from?: number; limit?: number }): Promise<void> {
  const { search, from, limit } = flags;
  const { people, next } = await operate(flags, "people.list", { search, from, limit });
  if (flags.json) return console.log(JSON.stringify({ people, next }));

  if (people.length === 0) console.log(search ? "Nobody matches." : "Nobody has written to the bot.");
  for (const person of people) console.log(who(person));
  if (next !== undefined) console.log(`For more, add --from ${next}.`);
}

export async function show(person: string, flags: Flags): Promise<void> {
  const details = await operate(flags, "people.get", { person });
  if (flags.json) return console.log(JSON.stringify(details));

  const { ownSessions, sharedSessions, files, jobs, spend, erasedAtMs, review } = details;
  console.log(who(details));
  printList("Own sessions:", ownSessions);
  printList("Shared sessions:", sharedSessions);
  console.log(`Files: ${files}. Jobs: ${jobs}. Model calls: ${spend.calls}. Tokens: ${spend.total}.`);
  if (erasedAtMs !== undefined) console.log(`Erased at ${new Date(erasedAtMs).toISOString()}.`);
  printReview(review);
}

export async function exportTo(person: string, file: string, flags: CommonFlags): Promise<void> {
  const handle = await open(file, "wx", 0o600).catch((error) => {
    const problem = codeOf(error) === "EEXIST" ? "It already exists. Choose another name." : messageOf(error);
    throw new NatterError(`Cannot write ${file}. ${problem}`, { code: "cannot_write" });
  });
  try {
    await operating(flags, async (call) => {
      let next: string | undefined;
      do {
        const piece = await call("people.export", { person, next });
        await handle.appendFile(piece.data, "base64");
        next = piece.next;
      } while (next);
    }).finally(() => handle.close());
  } catch (error) {
    await rm(file, { force: true });
    throw error;
  }
  console.log(`Wrote the data of ${printable(person)} to ${file}.`);
}

export async function erase(person: string, flags: CommonFlags & { yes?: boolean }): Promise<void> {
  if (!flags.yes) {
    const message = `This erases the data of ${printable(person)} for good. To go ahead, add --yes.`;
    throw new NatterError(message, { code: "bad_flag" });
  }
  const { hadData, review } = await operate(flags, "people.erase", { person });
  const id = printable(person);
  console.log(hadData ? `Erased ${id}.` : `Nothing was stored of ${id}. Check the id with \`natter people list\`.`);
  printReview(review);
}

function printList(heading: string, lines: readonly string[]): void {
  if (lines.length > 0) console.log([heading, ...lines.map(printable)].join("\n  "));
}

function printReview(review: readonly ReviewItem[]): void {
  printList("These are other people's too, and may still hold their words. Review them:", review.map(describeItem));
}

const PLACES = { workspace: "The workspace", group_notes: "The group's notes in", file: "Their file" };

function describeItem(item: ReviewItem): string {
  if (item.kind !== "conversation") return `${PLACES[item.kind]} ${item.path}`;
  const quoted = item.quotes.length > 0 ? `, where they are quoted at ${item.quotes.join(", ")}` : "";
  return `The session ${item.session}${quoted}`;
}
