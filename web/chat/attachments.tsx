import { MAX_ATTACHMENTS } from "../../src/core/channel/limits.js";
import { Icon, IconButton } from "../parts/icon.js";
import { t } from "../texts/texts.js";

// In base64, this much still fits in one frame.
const MAX_MEGABYTES = 20;

export function refuseFiles(files: readonly File[]): string | undefined {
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

/** Tells one set of files from another, in whatever order they were chosen. `crypto.subtle` is missing on plain HTTP. */
export function fingerprintOf(files: readonly EncodedFile[]): string {
  return files
    .map(({ data }) => {
      let hash = 0;
      for (let i = 0; i < data.length; i += 1) hash = (Math.imul(hash, 16_777_619) + data.charCodeAt(i)) | 0;
      return `${data.length}:${hash}`;
    })
    .sort()
    .join();
}

export function Attached({ files, onRemove }: { files: readonly File[]; onRemove(file: File): void }) {
  return (
    <div class="attached">
      {files.map((file, i) => (
        <span key={i} class="chip">
          <Icon name="file" /> <bdi class="clipped">{file.name}</bdi>
          <IconButton icon="close" label={t.chat.detach(file.name)} onClick={() => onRemove(file)} />
        </span>
      ))}
    </div>
  );
}
