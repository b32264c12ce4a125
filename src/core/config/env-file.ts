import { NatterError } from "../../base/errors.js";
import type { Env } from "./environment.js";
import { lookalikeIn, lookalikeInToken } from "./typography.js";

const ASSIGNMENT = /^(?:export\s+)?[\w.-]+(?:\s*=|:\s)\s*(.*)$/s;
/** A line, or the several that a quoted value spans. */
const ENTRY = /^(?:[^\n#=]*=[ \t]*(["'`])(?:\\\1|(?!\1).)*\1)?[^\n]*/gms;
const QUOTED = /^(["'`])((?:\\\1|(?!\1).)*)\1\s*(#.*)?$/s;

/** What dotenv would skip or misread, by line. No message repeats any of a line, which may be a secret. */
export function envFileFaults(text: string): string[] {
  const faults: string[] = [];
  let line = 1;
  let counted = 0;
  for (const { 0: entry, index } of text.matchAll(ENTRY)) {
    const fault = faultOf(entry.trim());
    if (!fault) continue;
    line += text.slice(counted, index).split("\n").length - 1;
    counted = index;
    faults.push(`line ${line}: ${fault}`);
  }
  return faults;
}

function faultOf(entry: string): string | undefined {
  if (entry === "" || entry.startsWith("#")) return undefined;
  const retype = (found: string | undefined) => found && `holds ${found}. Type it again, in plain characters.`;

  const written = ASSIGNMENT.exec(entry)?.[1];
  if (written === undefined) {
    return retype(lookalikeIn(entry.split("=")[0] ?? "")) ?? "is not NAME=value. A comment starts with #.";
  }
  if (/^["'`]/.test(written)) {
    const value = QUOTED.exec(written)?.[2];
    return value === undefined
      ? "opens a quote that does not close at the value's end."
      : retype(lookalikeInToken(value));
  }
  if (/^[^#]*[^\s#]#/.test(written)) return "has a # that would cut the value short. Put the value in quotes.";
  return retype(/^[‘“„«]/.test(written) ? lookalikeIn(written) : lookalikeInToken(written.split("#")[0] ?? ""));
}

/** The text of a `.env` file that reads back as these variables. */
export function formatEnv(variables: Env): string {
  const lines = Object.entries(variables).map(([name, value = ""]) => {
    if (/^[\w:./\\+=@-]*$/.test(value)) return `${name}=${value}\n`;
    const quote = ["'", "`"].find((mark) => !value.includes(mark));
    if (quote && !value.endsWith("\\")) return `${name}=${quote}${value}${quote}\n`;
    throw new NatterError(`${name} cannot be quoted for .env, as it ends in a backslash or holds each kind of quote.`, {
      code: "bad_config",
    });
  });
  return lines.join("");
}
