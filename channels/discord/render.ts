import { type Format, type RichText, renderMarkup, type Span } from "natter/plugin-sdk";

const MAX_LENGTH = 2000;
const MAX_ADDRESS_LENGTH = 1900;

/** Shows as nothing, and keeps two marks from being read as one. */
const GAP = "\u200B";
/** Stands at each end of a styled run until it is known whether another run touches it there. */
const EDGE = "\0";

// Punctuation at the end is no part of an address, but a bracket that closes one of its own is.
const ADDRESS =
  /(https?:\/\/(?:[^\s<>*`\\|~\0]|~(?!~)){2,}(?:(?<![~.,:;"')\]])|(?<=\([^\s()/]{0,200}\)|\[[^\s[\]/]{0,200}\])))/;
const INLINE_MARKS = /[\\*_~|`[<]|@(?=everyone|here)|:(?=\/\/|[\w+-]{1,64}:)/g;
// Lists are among them, as Discord would number the items afresh.
const LINE_MARKS = /^( *)(?:([>#-])|(\d+)\.(?!\S))/gm;
// Discord shows the markup of a link whose label could mislead, or holds an emoji.
const UNFIT_LABEL = /[[\]\n@]|:\/\/|\w\.[a-z]{2}|\p{Extended_Pictographic}/iu;

/** Makes text show as it is. A backslash inside an address would become part of it, so addresses get none. */
export function escapeText(text: string, isMoreToCome = false): string {
  const parts = text.replaceAll(EDGE, "\uFFFD").split(ADDRESS);
  const escaped = parts.map((part, i) => {
    if (i % 2 === 0) return part.replace(INLINE_MARKS, "\\$&").replace(LINE_MARKS, escapeLineMark);
    // An address runs on to the next space, unless brackets end it. They also stop its preview, so are used sparingly.
    const rest = parts[i + 1] + (isMoreToCome || i + 2 < parts.length ? "*" : "");
    const couldBeEmoji = /:[\w+-]{0,64}$/.test(parts[i - 1] ?? "");
    return /^[.,;"')\]]*(\s|$)/.test(rest) && !couldBeEmoji && !/[)\]]$/.test(part) ? part : `<${part}>`;
  });
  return escaped.join("");
}

function escapeLineMark(_line: string, indent: string, mark?: string, number?: string): string {
  return mark ? `${indent}\\${mark}` : `${indent}${number}\\.`;
}

/** Discord's Markdown nests badly, so each line of each run carries all of its own marks. */
function renderRun(text: string, within: readonly Span[], isMoreToCome: boolean): string {
  const has = (kind: Span["kind"]) => within.some((span) => span.kind === kind);
  if (has("pre")) return breakUp(text, /`{3,}/g);

  const stars = (has("bold") || has("heading") ? "**" : "") + (has("italic") ? "*" : "");
  const tildes = has("strike") ? "~~" : "";
  const mark = (run: string) =>
    EDGE + tildes + stars + run + (tildes && run.endsWith("~") ? GAP : "") + stars + tildes + EDGE;

  // Emphasis ends at the first closing mark, even one inside code.
  if (has("code")) return /[*~\\]/.test(text) ? EDGE + inlineCode(text) + EDGE : mark(inlineCode(text));
  if (!stars && !tildes) return escapeText(text, isMoreToCome);
  return text.replace(/\S(?:.*\S)?/g, (line) => mark(escapeText(line)));
}

function inlineCode(code: string): string {
  const ticks = code.includes("`") ? "``" : "`";
  const pad = (isNeeded: boolean) => (isNeeded ? " " : "");
  const [before, after] = [pad(code.trimStart().startsWith("`")), pad(code.trimEnd().endsWith("`"))];
  return ticks + before + breakUp(code, /`{2,}/g) + after + ticks;
}

/** Discord has no longer fence to put around code that holds one, and no escapes inside code. */
function breakUp(code: string, fences: RegExp): string {
  return code.replaceAll(EDGE, "\uFFFD").replace(fences, (ticks) => [...ticks].join(GAP));
}

function renderLink(href: string, label: string, content: string): string {
  const address = href.replace(/[()<>*`\\|~"'\0]/g, (mark) => `%${mark.charCodeAt(0).toString(16).padStart(2, "0")}`);
  if (label === href || address.length > MAX_ADDRESS_LENGTH) return content;
  if (!/^https?:/.test(href)) return `${content} (${escapeText(href)})`;
  return UNFIT_LABEL.test(label) ? `${content} (<${address}>)` : `[${content}](${address})`;
}

function render(content: RichText): string {
  const { text } = content;
  let position = 0;

  const markup = renderMarkup(content, {
    escape(run, within) {
      position += run.length;
      return renderRun(run, within, position < text.length);
    },
    wrap(style, inner) {
      if (style.kind === "mention") return /^\d+$/.test(style.id) ? `<@${style.id}>` : inner;
      if (style.kind === "link") return renderLink(style.href, text.slice(style.start, style.end), inner);
      if (style.kind === "pre") return `\`\`\`${style.language ?? ""}\n${inner}\n\`\`\``;
      if (style.kind !== "quote") return inner;
      const startsLine = style.start === 0 || text[style.start - 1] === "\n";
      return `${startsLine ? "" : "\n"}> ${inner.replaceAll("\n", "\n> ")}`;
    },
  });
  // Discord trims a message, which would take the first line's indentation.
  return markup
    .replaceAll(EDGE + EDGE, GAP)
    .replaceAll(EDGE, "")
    .replace(/^\s/, `${GAP}$&`);
}

export const format: Format = { maxLength: MAX_LENGTH, render, mentions: true };
