import { MessageFlags } from "discord.js";
import type { OutboundFile, OutboundMessage } from "natter/plugin-sdk";

// Discord requires a waveform, which it only draws. Measuring the real one would take an audio decoder.
const FLAT_WAVEFORM = Buffer.alloc(64, 128).toString("base64");

/** Discord takes a voice message only with its length, and with nothing beside it. */
export function fitsVoiceMessage({ files = [], text, buttons = [] }: OutboundMessage): boolean {
  return text === "" && buttons.length === 0 && files[0]?.kind === "voice" && files[0].durationMs !== undefined;
}

/** A message with its files, as a form that reads them from disk while it is sent. */
export function formOf(body: object, files: readonly OutboundFile[], asVoice: boolean): FormData {
  const attachments = files.map(({ name: filename, durationMs = 0 }, id) => ({
    id,
    filename,
    ...(asVoice && { duration_secs: durationMs / 1000, waveform: FLAT_WAVEFORM }),
  }));
  const voice = asVoice && { flags: MessageFlags.IsVoiceMessage, content: undefined, components: undefined };

  const form = new FormData();
  form.append("payload_json", JSON.stringify({ ...body, ...voice, attachments }));
  for (const [id, { blob, name }] of files.entries()) form.append(`files[${id}]`, blob, name);
  return form;
}
