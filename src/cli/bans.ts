import { printable } from "../base/text.js";
import type { Ban } from "../state/moderation/bans.js";
import { operate } from "./admin.js";
import type { CommonFlags } from "./context.js";

function describe({ person, where, untilMs }: Ban): string {
  const until = untilMs === undefined ? "" : ` until ${new Date(untilMs).toISOString().slice(0, 16)}Z`;
  return printable(`${person} is banned ${where === "*" ? "everywhere" : `in ${where}`}${until}.`);
}

export async function list(flags: CommonFlags): Promise<void> {
  const { bans } = await operate(flags, "bans.list", {});
  console.log(bans.map(describe).join("\n") || "Nobody is banned.");
}

export async function ban(person: string, flags: CommonFlags & { for?: string; in?: string }): Promise<void> {
  console.log(describe(await operate(flags, "bans.add", { person, duration: flags.for, where: flags.in })));
}

export async function unban(person: string, flags: CommonFlags & { in?: string }): Promise<void> {
  await operate(flags, "bans.remove", { person, where: flags.in });
  console.log(`Lifted the ban on ${person}.`);
}
