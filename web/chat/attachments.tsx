import { useLayoutEffect } from "preact/hooks";
import { MAX_ATTACHMENTS, MAX_MESSAGE_CHARS } from "../../src/core/channel/limits.js";
import { Icon, IconButton } from "../parts/icon.js";
import { t } from "../texts/texts.js";
import type { Content, DraftFile } from "./drafts.js";

// In base64, this much still fits in one frame.
const MAX_MEGABYTES = 20;

/** Why the gateway would not take a message. */
export function refusalOf({ text, files }: Content): string | undefined {
  if (text.length > MAX_MESSAGE_CHARS) return t.chat.tooLong(MAX_MESSAGE_CHARS);
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  const fits = files.length <= MAX_ATTACHMENTS && bytes <= MAX_MEGABYTES * 2 ** 20;
  return fits ? undefined : t.chat.tooManyFiles(MAX_ATTACHMENTS, MAX_MEGABYTES);
}

export interface EncodedFile {
  name?: string;
  mediaType?: string;
  /** In base64. */
  data: string;
}

export function encodeFile(file: File): Promise<EncodedFile> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(reader.error);
    reader.onload = () => {
      const data = String(reader.result).split(";base64,")[1] ?? "";
      resolve({ name: file.name || undefined, mediaType: file.type || undefined, data });
    };
    reader.readAsDataURL(file);
  });
}

/** Takes the files that are dropped anywhere on the page, which the browser would otherwise leave the app to open. */
export function useDroppedFiles(onFiles: (files: FileList) => void): void {
  useLayoutEffect(() => {
    function take(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") onFiles(event.dataTransfer.files);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "drop"] as const) addEventListener(type, take, { signal: listening.signal });
    return () => listening.abort();
  }, [onFiles]);
}

export function Attached({ files, onRemove }: { files: readonly DraftFile[]; onRemove(file: DraftFile): void }) {
  return (
    <div class="attached">
      {files.map((file) => (
        <span key={file.id} class="chip">
          <Icon name="file" /> <bdi class="clipped">{file.name}</bdi>
          <IconButton icon="close" label={t.chat.detach(file.name)} onClick={() => onRemove(file)} />
        </span>
      ))}
    </div>
  );
}
