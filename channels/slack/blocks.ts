import type { Block, Card, SlackMessage } from "./payloads.js";
import { escapeText } from "./render.js";

// Everything here returns Slack's own markup, as a message's `text` has it.

/**
 * The fields of a block, or of anything inside one, that hold what people see, in reading order. Slack adds kinds of
 * block often, and builds them from the same few fields.
 */
const SHOWN = [
  ...["title", "rich_text_title", "subtitle", "label", "text", "body", "description", "alt_text", "caption"],
  ...["fields", "details", "output", "accessory", "element", "elements", "child_blocks", "tasks", "actions"],
  ...["initial_option", "initial_options", "hint"],
] as const;

/** What a message shows besides its `text`, in paragraphs: blocks, pasted tables, an app's cards and link previews. */
export function shownBesidesText({ text = "", bot_id, blocks = [], attachments = [] }: SlackMessage): string[] {
  // Rich text says again what the text does, unless an app has put only a summary there.
  const isRepeat = (block: Block) =>
    block.type === "rich_text" && text !== "" && (!bot_id || inline(block).length <= text.length);
  const own = blocks.filter((block) => !isRepeat(block)).flatMap(linesOf);
  const paragraphs = [own.filter((line) => line !== text), ...attachments.map(linesOfCard)];
  return paragraphs.map((lines) => lines.filter(Boolean).join("\n")).filter(Boolean);
}

function linesOfCard(card: Card): string[] {
  const { pretext, author_name, title, title_link, text, fields = [], blocks = [], actions = [], footer } = card;
  const lines = [
    pretext,
    author_name,
    title && title_link ? `<${title_link}|${title}>` : title,
    text,
    ...fields.map((field) => [field.title, field.value].filter(Boolean).join(": ")),
    ...blocks.flatMap(linesOf),
    ...actions.map((action) => action.text && `[${action.text}]`),
    footer,
  ].flatMap((line) => line || []);
  return lines.length > 0 ? lines : [card.fallback ?? ""];
}

function linesOf(part: Block | Block[] | string | undefined): string[] {
  if (!part) return [];
  if (typeof part === "string") return [part];
  if (Array.isArray(part)) return part.flatMap(linesOf);

  if (part.rows) return [...linesOf(part.caption), ...part.rows.map((row) => `| ${row.map(cellOf).join(" | ")} |`)];
  if (part.chart) return [...linesOf(part.title), escapeText(JSON.stringify(part.chart))];
  switch (part.type) {
    case "rich_text_section":
    case "rich_text_quote":
      return [inline(part)];
    case "rich_text_preformatted":
      return ["```", inline(part), "```"];
    case "rich_text_list":
      return (part.elements ?? []).map((item) => `- ${inline(item)}`);
    case "button":
      return [`[${linesOf(part.text).join(" ")}]${part.url ? `(${part.url})` : ""}`];
    default:
      return SHOWN.flatMap((field) => linesOf(part[field]));
  }
}

function cellOf(cell: Block | null): string {
  return cell
    ? inline(cell)
        .replace(/\s+/g, " ")
        .replace(/\|(?![^<]*>)/g, "\\|")
    : "";
}

/** Rich text on one line: words, links, mentions and emoji. */
function inline({ elements, text, url, user_id, channel_id, name, range, fallback, value }: Block): string {
  if (elements) return elements.map(inline).join("");
  if (user_id) return `<@${user_id}>`;
  if (channel_id) return `<#${channel_id}>`;
  if (range) return `<!${range}>`;
  if (name) return `:${name}:`;

  const words = escapeText(typeof text === "string" ? text : String(fallback ?? value ?? ""));
  return url ? `<${url}${words && `|${words}`}>` : words;
}
