/** A stretch of what a reader sees, with the styles on it, outermost first. */
export interface Run {
  text: string;
  styles: string[];
}

interface Rule {
  /** The group `inner` is read again, and the group `text` shows as it is. */
  pattern: RegExp;
  style?: string;
  atLineStart?: boolean;
  tidy?(text: string): string;
}

// Discord publishes no grammar. Its apps try rules like these at each position, in order, and take the first that fits.
const RULES: Rule[] = [
  { style: "pre", pattern: /^```(?:[\w+.#-]+\n)?\n*(?<text>[^\n].*?)\n*```/s },
  { style: "quote", atLineStart: true, pattern: /^ *>>> (?<inner>.*)/s },
  {
    style: "quote",
    atLineStart: true,
    pattern: /^(?<inner> *> [^\n]*(?:\n *> [^\n]*)*)/,
    tidy: (lines) => lines.replace(/(^|\n) *> /g, "$1"),
  },
  { style: "heading", atLineStart: true, pattern: /^ *(?:#{1,3}|-#) +(?<inner>[^\n]+)/ },
  { style: "list", atLineStart: true, pattern: /^ *(?:[*-]|\d+\.) +(?<inner>[^\n]+)/ },
  { pattern: /^\\(?<text>[^\dA-Za-z\s])/ },
  { style: "link", pattern: /^<(?<text>[^: >]+:\/[^ >]+)>/ },
  { style: "link", pattern: /^(?<text>https?:\/\/[^\s<]+[^<.,:;"')\]\s])/ },
  { style: "link", pattern: /^\[(?<inner>(?:\[[^\]]*\]|[^[\]])+)\]\(<?https?:\/\/[^\s)]+>?\)/ },
  { style: "bold", pattern: /^\*\*(?<inner>(?:\\.|[^\\])+?)\*\*(?!\*)/s },
  { style: "underline", pattern: /^__(?<inner>(?:\\.|[^\\])+?)__(?!_)/s },
  { style: "italic", pattern: /^_(?<inner>(?:__|\\.|[^\\_])+?)_\b/s },
  { style: "italic", pattern: /^\*(?=\S)(?<inner>(?:\s*(?:\*\*|\\.|[^\s*\\]))+?)\*(?!\*)/s },
  { style: "strike", pattern: /^~~(?<inner>.+?)~~(?!_)/s },
  { style: "spoiler", pattern: /^\|\|(?<inner>.+?)\|\|/s },
  {
    style: "code",
    pattern: /^(`+)(?<text>.*?[^`])\1(?!`)/s,
    tidy: (code) => code.replace(/^ (?= *`)|(?<=` *) $/g, ""),
  },
  // These show as a name, a picture or a date, and not as what was written.
  { style: "mention", pattern: /^(?:<(?:@[!&]?|#|t:|a?:\w+:|\/[\w -]+:)\d+(?::\w)?>|@everyone|@here)/ },
  { style: "emoji", pattern: /^:[a-z_]+:/ },
];

/** Reads a message as Discord's apps do. They refuse nothing: markup that is wrong shows, or swallows text. */
export function readDiscordMarkdown(content: string): { text: string; runs: Run[] } {
  const runs: Run[] = [];
  read(content.trim(), [], runs);
  return { text: runs.map(({ text }) => text).join(""), runs };
}

function read(source: string, styles: string[], runs: Run[]): void {
  const add = (text: string, styles: string[]) => {
    const last = runs.at(-1);
    if (last?.styles.join() === styles.join()) last.text += text;
    else runs.push({ text, styles });
  };

  for (let at = 0; at < source.length; ) {
    const rest = source.slice(at);
    const startsLine = at === 0 || source[at - 1] === "\n";
    const rule = RULES.find(
      ({ pattern, atLineStart, style = "" }) =>
        (!atLineStart || (startsLine && !styles.includes(style))) && pattern.test(rest),
    );
    const match = rule?.pattern.exec(rest);
    if (!rule || !match) {
      add(source.charAt(at++), styles);
      continue;
    }

    const { style, tidy = (text) => text } = rule;
    const { inner, text = "\uFFFC" } = match.groups ?? {};
    const within = style ? [...styles, style] : styles;
    if (inner === undefined) add(tidy(text), within);
    else read(tidy(inner), within, runs);
    at += match[0].length;
  }
}
