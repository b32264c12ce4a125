import { z } from "zod";
import { readTelegramHtml } from "./telegram-html.js";

const MAX_LENGTH = 4096;
const MAX_ENTITIES = 100;

export type Params = Record<string, unknown>;

export class TelegramRefusal extends Error {
  constructor(
    readonly status: number,
    description: string,
    readonly parameters: { retry_after?: number; migrate_to_chat_id?: number } = {},
  ) {
    super(description);
  }
}

/** What a reader sees of a message. Throws if Telegram would refuse it. */
export function checkedText({ text: sent = "", parse_mode }: Params): string {
  const { text, entities } =
    parse_mode === "HTML" ? readTelegramHtml(String(sent)) : { text: String(sent), entities: 0 };
  if (/\p{Surrogate}/u.test(text)) throw new Error("text must be encoded in UTF-8");
  if (text.trim() === "") throw new Error("message text is empty");
  if (text.length > MAX_LENGTH) throw new Error("message is too long");
  if (entities > MAX_ENTITIES) throw new Error("too many styles");
  return text;
}

const richMessage = z.strictObject({ html: z.string().min(1).max(32_768) });
const RICH_TAG = /<\/?(p|br|table|tr|th|td|tg-math|tg-math-block)(?: bordered| align="(?:left|center|right)")?>/g;

/** What a reader sees of a rich message, with a space after each cell and a line for each row or block. */
export function checkedRichText({ rich_message }: Params): string {
  const html = richMessage.parse(rich_message).html.replace(RICH_TAG, (tag, name: string) => {
    if (name === "br" || /^<\/(p|tr|tg-math-block)>/.test(tag)) return "\n";
    return /^<\/t[hd]>/.test(tag) ? " " : "";
  });
  return readTelegramHtml(html).text.trim();
}

const button = z.object({
  text: z.string().min(1),
  callback_data: z.string().refine((data) => Buffer.byteLength(data) <= 64),
});
const keyboard = z.object({ inline_keyboard: z.array(z.array(button).max(8)) }).optional();

export function checkedButtons({ reply_markup }: Params): z.output<typeof button>[] {
  return keyboard.parse(reply_markup)?.inline_keyboard.flat() ?? [];
}

const menu = z
  .array(z.object({ command: z.string().regex(/^[a-z\d_]{1,32}$/), description: z.string().min(1).max(256) }))
  .max(100);

export function checkedCommands({ commands }: Params): boolean {
  return Boolean(menu.parse(commands));
}
