import { NatterError } from "../base/errors.js";
import { inert, printable } from "../base/text.js";
import { formatFill } from "../models/usage/format.js";
import type { SessionRow, TranscriptRow } from "../server/api/shapes.js";
import { operate } from "./admin.js";
import type { CommonFlags } from "./context.js";

type Flags = CommonFlags & { limit?: number; json?: boolean };

export async function list(flags: Flags & { search?: string; from?: number }): Promise<void> {
  const { search, from, limit } = flags;
  const { sessions, next } = await operate(flags, "sessions.list", { search, from, limit });
  if (flags.json) return console.log(JSON.stringify({ sessions, next }));

  if (sessions.length === 0) console.log(search ? "No session matches." : "There are no sessions.");
  for (const session of sessions) console.log(describeSession(session));
  if (next !== undefined) console.log(`For more, add --from ${next}.`);
}

export async function show(key: string, flags: Flags & { before?: number }): Promise<void> {
  const page = await operate(flags, "sessions.transcript", { key, before: flags.before, limit: flags.limit });
  if (flags.json) return console.log(JSON.stringify(page));

  if (page.next !== undefined) console.log(`For earlier entries, add --before ${page.next}.`);
  else if (page.entries.length === 0) console.log("The transcript is empty.");
  // Indented, so that nobody's text can pass for the start of another entry.
  for (const entry of page.entries) console.log(inert(describeEntry(entry)).replaceAll("\n", "\n  "));
}

export async function set(key: string, pairs: string[], flags: CommonFlags): Promise<void> {
  const entries = pairs.map((pair) => {
    const [, name, value] = /^(\w+)=(.+)$/.exec(pair) ?? [];
    if (name && value) return [name, value];
    throw new NatterError(`"${pair}" must be a setting and a value, as in think=high.`, { code: "bad_flag" });
  });
  console.log((await operate(flags, "sessions.patch", { key, overrides: Object.fromEntries(entries) })).confirmation);
}

export async function remove(key: string, flags: CommonFlags): Promise<void> {
  await operate(flags, "sessions.delete", { key });
  console.log(`Deleted ${printable(key)}.`);
}

function describeSession({ key, name, activeAtMs, effective, overrides, contextTokens, contextWindow }: SessionRow) {
  const facts = [
    activeAtMs && new Date(activeAtMs).toISOString(),
    effective.model,
    contextTokens !== undefined && formatFill(contextTokens, contextWindow),
    ...Object.entries(overrides).map(([setting, value]) => `${setting}=${value}`),
  ];
  return `${printable(name ? `${key} (${name})` : key)}\n  ${facts.filter(Boolean).join(" · ")}`;
}

function describeEntry(entry: TranscriptRow): string {
  switch (entry.type) {
    case "user":
      return `${entry.person}${entry.source ? ` (${entry.source})` : ""}: ${entry.text}`;
    case "failed":
      return `(failed: ${entry.reason}) ${entry.text}`;
    case "assistant": {
      const calls = entry.toolCalls.map((call) => `${call.name} ${call.arguments}`);
      const rated = (entry.ratings ?? []).map(({ rating, person }) => ` (thumbs ${rating} from ${person})`);
      return `${entry.model}${rated.join("")}: ${[entry.text, ...calls].filter(Boolean).join("\n")}`;
    }
    case "tool": {
      const decided = (entry.verdicts ?? []).map(
        ({ by = "an owner", isApproved }) => ` (${isApproved ? "approved" : "denied"} by ${by})`,
      );
      return `${entry.name}${decided.join("")}${entry.failed ? " failed" : ""}: ${entry.text}`;
    }
    case "compaction":
      return `(summary) ${entry.summary}`;
    default:
      return `(${entry.type})`;
  }
}
