// The small part of the shell's grammar in which a command is nothing but a program and its literal arguments.
const PIECE = /(?<bare>[\p{L}\p{M}\p{N}_@%+=:,./-])|'(?<single>[^'\p{Cc}]*)'|"(?<double>[^"$`\\!\p{Cc}]*)"|[ \t]+/uy;

/** `undefined` if the shell could make anything more of it: a chain, a substitution, a redirection, a glob, a variable. */
export function plainWords(command: string): string[] | undefined {
  const words: string[] = [];
  let isInWord = false;

  for (PIECE.lastIndex = 0; PIECE.lastIndex < command.length; ) {
    const groups = PIECE.exec(command)?.groups;
    if (!groups) return undefined;
    const piece = groups.bare ?? groups.single ?? groups.double;
    if (piece !== undefined) words.push((isInWord ? words.pop() : "") + piece);
    isInWord = piece !== undefined;
  }
  // A first word with "=" sets a variable for the command that follows.
  return words[0] && !words[0].includes("=") ? words : undefined;
}

/** An entry of the allowlist: a plain command, and if it ends in ` *`, any further arguments. */
export function readRule(entry: string): { words: string[]; isOpen: boolean } | undefined {
  const isOpen = entry.endsWith(" *");
  const words = plainWords(isOpen ? entry.slice(0, -2) : entry);
  return words && { words, isOpen };
}

export function isAllowed(command: string, allowlist: readonly string[]): boolean {
  const given = plainWords(command);
  if (!given) return false;

  return allowlist
    .flatMap((entry) => readRule(entry) ?? [])
    .some(
      ({ words, isOpen }) => (isOpen || given.length === words.length) && words.every((word, i) => word === given[i]),
    );
}
