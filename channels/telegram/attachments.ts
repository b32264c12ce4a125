import type { Message } from "grammy/types";
import type { Attachment } from "natter/plugin-sdk";

export function attachmentsOf(message: Message): Attachment[] {
  const { photo, sticker, document, voice, audio, video, video_note: videoNote } = message;
  const isStill = sticker && !sticker.is_animated && !sticker.is_video;

  const candidates = [
    // The sizes of a photo go from small to large.
    { file: photo?.at(-1), mediaType: "image/jpeg" },
    { file: isStill ? sticker : undefined, mediaType: "image/webp" },
    { file: document, mediaType: document?.mime_type, name: document?.file_name },
    { file: voice, mediaType: voice?.mime_type ?? "audio/ogg" },
    { file: audio, mediaType: audio?.mime_type ?? "audio/mpeg", name: audio?.file_name },
    { file: video ?? videoNote, mediaType: "video/mp4", name: video?.file_name },
  ];
  return candidates.flatMap(({ file, ...facts }) =>
    file ? [{ ...facts, ref: file.file_id, sizeBytes: file.file_size }] : [],
  );
}

/** In words, what a person can send that is neither text nor a file. */
export function describeShared({ location, venue, contact, poll, dice, sticker }: Message): string {
  if (location)
    return `📍 ${[venue?.title, venue?.address, `${location.latitude}, ${location.longitude}`].filter(Boolean).join(", ")}`;
  if (contact) return `👤 ${[contact.first_name, contact.last_name, contact.phone_number].filter(Boolean).join(" ")}`;
  if (poll) return [`📊 ${poll.question}`, ...poll.options.map(({ text }) => `- ${text}`)].join("\n");
  if (dice) return `${dice.emoji} ${dice.value}`;
  return sticker?.emoji ?? "";
}
