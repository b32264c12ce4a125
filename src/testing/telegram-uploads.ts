import { z } from "zod";
import { type FormPart, pictureSize, type ShownFile } from "./multipart.js";
import { checkedText, type Params, TelegramRefusal } from "./telegram-rules.js";

const MAX_BYTES = 50 * 1024 * 1024;
const MAX_PHOTO_BYTES = 10 * 1024 * 1024;
const MAX_CAPTION_LENGTH = 1024;
const KINDS = { photo: "image", voice: "voice", document: "document" } as const;
/** The fields of a form that JSON would give as numbers or objects. */
const NOT_TEXT = ["chat_id", "message_thread_id", "duration", "media", "reply_parameters", "reply_markup"];

const item = z.object({
  type: z.enum(["photo", "voice", "document"]),
  media: z.string(),
  caption: z.string().optional(),
  parse_mode: z.string().optional(),
});
const album = z
  .array(item)
  .min(2)
  .max(10)
  .refine((items) => items.every(({ type }) => type !== "voice" && type === items[0]?.type));

export function paramsOf(form: Map<string, FormPart>): Params {
  const fields = [...form].filter(([, { filename }]) => filename === undefined);
  return Object.fromEntries(
    fields.map(([name, { bytes }]) => [name, NOT_TEXT.includes(name) ? JSON.parse(String(bytes)) : String(bytes)]),
  );
}

/** What a reader sees of a call that sends files, an album as one message. Throws if Telegram would refuse it. */
export async function checkedUpload(
  method: string,
  params: Params,
  form = new Map<string, FormPart>(),
): Promise<{ text: string; files: ShownFile[] }> {
  const type = method.slice("send".length).toLowerCase();
  const items =
    type === "mediagroup" ? album.parse(params.media) : [item.parse({ ...params, type, media: params[type] })];

  const files: ShownFile[] = [];
  for (const { type, media } of items) {
    const { bytes, filename: name = "" } = form.get(media.replace("attach://", "")) ?? {};
    if (!bytes?.length) throw new Error("file must be non-empty");
    if (bytes.length > MAX_BYTES) throw new TelegramRefusal(413, "Request Entity Too Large");
    if (type === "photo") await checkPhoto(bytes);
    files.push({ name, kind: KINDS[type], bytes });
  }

  const captions = items.flatMap(({ caption, parse_mode }) =>
    caption ? checkedText({ text: caption, parse_mode }) : [],
  );
  if (captions.some(({ length }) => length > MAX_CAPTION_LENGTH)) throw new Error("message caption is too long");
  return { text: captions.join("\n"), files };
}

async function checkPhoto(bytes: Uint8Array): Promise<void> {
  if (bytes.length > MAX_PHOTO_BYTES) throw new Error(`file of size ${bytes.length} bytes is too big for a photo`);
  const size = await pictureSize(bytes);
  if (!size) throw new Error("IMAGE_PROCESS_FAILED");
  const { width, height } = size;
  if (width + height > 10_000 || Math.max(width / height, height / width) > 20)
    throw new Error("PHOTO_INVALID_DIMENSIONS");
}
