import { Icon, IconButton } from "../parts/icon.js";
import { t } from "../texts/texts.js";

const MAX_FILES = 10;
// In base64, this much still fits in one frame.
const MAX_MEGABYTES = 20;

export function refuseFiles(files: readonly File[]): string | undefined {
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  const fits = files.length <= MAX_FILES && bytes <= MAX_MEGABYTES * 2 ** 20;
  return fits ? undefined : t.chat.tooManyFiles(MAX_FILES, MAX_MEGABYTES);
}

export function encodeFile(file: File): Promise<{ name?: string; mediaType?: string; data: string }> {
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
