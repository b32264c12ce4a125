import { z } from "zod";
import { checked, DiscordRefusal, type MessageBody, newMessageBody } from "./discord-rules.js";
import { type FormPart, kindByName, type ShownFile } from "./multipart.js";

const MAX_FILE_BYTES = 20 * 1024 * 1024;
const MAX_REQUEST_BYTES = 25 * 1024 * 1024;
const IS_VOICE_MESSAGE = 1 << 13;

const attachment = z.strictObject({
  id: z.int(),
  filename: z.string().min(1).max(1024),
  duration_secs: z.number().optional(),
  waveform: z.base64().max(400).optional(),
});

const bodyWithFiles = newMessageBody.extend({
  content: z.string().max(2000).default(""),
  attachments: z.array(attachment).min(1).max(10),
});

/** A new message that came as a form. Throws if Discord would refuse it. */
export function checkedUpload(payload: unknown, form: Map<string, FormPart>): MessageBody {
  const sizes = [...form.values()].map(({ bytes }) => bytes.length);
  if (Math.max(...sizes) > MAX_FILE_BYTES || sizes.reduce((sum, size) => sum + size) > MAX_REQUEST_BYTES)
    throw new DiscordRefusal(413, 40005, "Request entity too large");

  const { attachments, ...body } = checked(bodyWithFiles, payload);
  const isVoice = (body.flags & IS_VOICE_MESSAGE) !== 0;
  if (isVoice && (body.content !== "" || body.components.length > 0))
    throw new DiscordRefusal(400, 50159, "Voice messages do not support additional content");

  const files = attachments.map(({ id, filename: name, duration_secs, waveform }): ShownFile => {
    const part = form.get(`files[${id}]`);
    if (!part) throw new DiscordRefusal(400, 50035, "Invalid Form Body: Attachment data not found");
    if (isVoice && (attachments.length > 1 || !part.mediaType?.startsWith("audio/")))
      throw new DiscordRefusal(400, 50160, "Voice messages must have a single audio attachment");
    if (isVoice && (duration_secs === undefined || !waveform))
      throw new DiscordRefusal(400, 50161, "Voice messages must have supporting metadata");
    return { name, kind: isVoice ? "voice" : kindByName(name), bytes: part.bytes };
  });
  return { ...body, files };
}
