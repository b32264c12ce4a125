import { z } from "zod";
import { SlackRefusal } from "./slack-rules.js";

const MAX_TEXT_BYTES = 4000;
const MAX_BLOCKS_LENGTH = 13_000;

const flag = z.boolean().optional();
const style = z.strictObject({ bold: flag, italic: flag, strike: flag, code: flag }).optional();
const words = z.string().min(1);

const text = z.strictObject({ type: z.literal("text"), text: words, style });
const link = z.strictObject({ type: z.literal("link"), url: words.max(3000), text: words.optional(), style });
const mention = z.object({ type: z.enum(["user", "usergroup", "broadcast"]) });

const part = z.union([
  z.strictObject({
    type: z.enum(["rich_text_section", "rich_text_quote"]),
    elements: z.array(z.union([text, link, mention])).min(1),
  }),
  z.strictObject({
    type: z.literal("rich_text_preformatted"),
    elements: z.array(z.union([text, link])).min(1),
    border: z.literal([0, 1]).optional(),
  }),
]);

const button = z.strictObject({
  type: z.literal("button"),
  action_id: words.max(255),
  text: z.strictObject({ type: z.literal("plain_text"), text: words.max(75), emoji: flag }),
  value: words.max(2000),
});
const buttons = z
  .array(button)
  .min(1)
  .max(25)
  .refine((all) => new Set(all.map(({ action_id }) => action_id)).size === all.length);

const cell = z.strictObject({ type: z.literal("raw_text"), text: words });
const column = z.strictObject({ align: z.enum(["left", "center", "right"]).optional(), is_wrapped: flag });
const table = z.strictObject({
  type: z.literal("table"),
  rows: z.array(z.array(cell).max(20)).max(100),
  column_settings: z.array(column).max(20).optional(),
});

const blocks = z
  .array(
    z.union([
      z.strictObject({ type: z.literal("rich_text"), elements: z.array(part).min(1) }),
      z.strictObject({ type: z.literal("actions"), elements: buttons }),
      table,
    ]),
  )
  .max(50);

export interface SlackView {
  /** What a reader sees. */
  text: string;
  buttons: z.infer<typeof button>[];
  /** As they were sent. */
  blocks?: unknown;
  /** Whether it notifies anyone, by its blocks or by the text behind them. */
  pings: boolean;
}

/** Reads a message as Slack's apps would, or throws what Slack would answer. `linksNames` is for a bare `@here`. */
export function readSlackMessage(message: { text?: string; blocks?: unknown }, linksNames = false): SlackView {
  const { text: fallback = "" } = message;
  const textPings = /<[@!]/.test(fallback) || (linksNames && /@\w/.test(fallback));
  if (message.blocks === undefined) {
    if (fallback === "") throw new SlackRefusal("no_text");
    const shown = fallback.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
    return { text: shown, buttons: [], pings: textPings };
  }

  if (Buffer.byteLength(fallback) > MAX_TEXT_BYTES) throw new SlackRefusal("msg_too_long");
  if (JSON.stringify(message.blocks).length > MAX_BLOCKS_LENGTH) throw new SlackRefusal("msg_blocks_too_long");
  const { data } = blocks.safeParse(message.blocks);
  if (!data) throw new SlackRefusal("invalid_blocks");

  const lines = data.flatMap((block): z.infer<typeof part>["elements"][] => {
    if (block.type === "rich_text") return block.elements.map((it) => it.elements);
    const rows = block.type === "table" ? block.rows : [];
    return rows.map((row) => [{ type: "text", text: row.map((it) => it.text).join(" | ") }]);
  });
  const shown = (item: (typeof lines)[number][number]) =>
    item.type === "text" ? item.text : item.type === "link" ? (item.text ?? item.url) : "@someone";
  return {
    text: lines.map((items) => items.map(shown).join("")).join("\n"),
    buttons: data.flatMap((block) => (block.type === "actions" ? block.elements : [])),
    blocks: message.blocks,
    pings: textPings || lines.flat().some(({ type }) => type !== "text" && type !== "link"),
  };
}
