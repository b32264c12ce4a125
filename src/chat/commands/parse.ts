import type { CommandSpec } from "../../core/command.js";
import { type Addressing, bodyStart, endsAt, isBlank, scanSlashWords, wordAt } from "../directives/scan.js";

/** Finds the command that a whole message is, if it is one. */
export function parseCommand<Command extends CommandSpec>(
  text: string,
  commands: readonly Command[],
  addressing: Addressing,
): { command: Command; argument: string } | undefined {
  const [head] = scanSlashWords(text, addressing);
  if (!head || !isBlank(text.slice(bodyStart(text, addressing.botName), head.start))) return undefined;

  const next = endsAt(text, head.end) ? undefined : wordAt(text, head.end);
  const word = next?.word.toLowerCase().replace(/[.。]$/, "") ?? "";
  const endsThere = endsAt(text, next?.end ?? head.end);

  for (const command of commands) {
    const { name, aliases = [], takes = [] } = command;
    if (endsThere && name === `${head.name} ${word}`) return { command, argument: "" };
    if (name !== head.name && !aliases.includes(head.name)) continue;

    if (takes === "text") return { command, argument: endsThere && !next ? "" : text.slice(head.end) };
    if (endsThere && (!next || takes.includes(word))) return { command, argument: word };
  }
  return undefined;
}
