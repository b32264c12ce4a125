import type { InlineKeyboardMarkup, ReplyParameters } from "grammy/types";
import { type Api, GrammyError, InputFile } from "grammy/web";
import type { OutboundFile } from "natter/plugin-sdk";
import { isBadMarkup } from "./errors.js";
import { forGrammy } from "./signal.js";

const MAX_PHOTO_BYTES = 10 * 1024 * 1024;

type Form = "photo" | "voice" | "document";

export interface Upload {
  chatId: number;
  files: readonly OutboundFile[];
  /** In HTML. */
  caption: string;
  where: { message_thread_id?: number; reply_parameters?: ReplyParameters };
  keyboard?: InlineKeyboardMarkup;
  signal: AbortSignal;
}

/** Resolves with the id of the first message. */
export async function upload(api: Api, files: Upload): Promise<number> {
  const form = formOf(files.files);
  try {
    return await uploadAs(form, api, files);
  } catch (error) {
    // A picture may be too long and thin for a photo, and a person can turn voice notes off.
    const isRefused = error instanceof GrammyError && error.error_code === 400 && !isBadMarkup(error);
    if (form === "document" || !isRefused) throw error;
    return uploadAs("document", api, files);
  }
}

/** An album cannot mix photos with documents. A GIF keeps moving only as a document. */
function formOf(files: readonly OutboundFile[]): Form {
  const isPhoto = ({ kind, mediaType, blob }: OutboundFile) =>
    kind === "image" && mediaType !== "image/gif" && blob.size <= MAX_PHOTO_BYTES;
  if (files.every(isPhoto)) return "photo";
  return files[0]?.kind === "voice" ? "voice" : "document";
}

async function uploadAs(form: Form, api: Api, { chatId, files, caption, where, keyboard, signal }: Upload) {
  const text = caption === "" ? {} : { caption, parse_mode: "HTML" as const };
  const [file, second] = files;
  if (file && !second) {
    const options = { ...where, ...text, reply_markup: keyboard };
    const duration = file.durationMs && Math.ceil(file.durationMs / 1000);
    const send = {
      photo: () => api.sendPhoto(chatId, inputOf(file), options, forGrammy(signal)),
      voice: () => api.sendVoice(chatId, inputOf(file), { ...options, duration }, forGrammy(signal)),
      document: () => api.sendDocument(chatId, inputOf(file), options, forGrammy(signal)),
    };
    return (await send[form]()).message_id;
  }

  // The one caption of an album shows under it. Under a list of documents, that is the last one's place.
  const items = files.map((file, i) => ({ media: inputOf(file), ...(i === files.length - 1 && text) }));
  const album =
    form === "photo"
      ? items.map((item) => ({ ...item, type: "photo" as const }))
      : items.map((item) => ({ ...item, type: "document" as const }));
  const [first] = await api.sendMediaGroup(chatId, album, where, forGrammy(signal));
  return first?.message_id ?? 0;
}

const inputOf = ({ blob, name }: OutboundFile) => new InputFile(blob.stream(), name);
