import { useEffect, useState } from "preact/hooks";
import { oneAtATime } from "../../src/base/runners.js";
import type { ChatMessage } from "../../src/server/api/client.js";
import { type FileInChat, fetchFile } from "../../src/server/api/files.js";
import { useAction, useGateway } from "../gateway.js";
import { Icon } from "../parts/icon.js";
import { Fault } from "../parts/layout.js";
import { t } from "../texts/texts.js";

type Shown = Pick<NonNullable<ChatMessage["files"]>[number], "name" | "kind" | "mediaType">;

const PICTURE = /^image\/(png|jpeg|gif|webp|avif)$/;
const SOUND = /^audio\/[\w-]+$/;

function describeUpload({ name, mediaType = "" }: { name?: string; mediaType?: string }): Shown {
  const kind = PICTURE.test(mediaType) ? "image" : SOUND.test(mediaType) ? "voice" : "document";
  return { name: name ?? mediaType, kind, mediaType };
}

/** The gateway drops a client that leaves too much unread, which many files at once would be. */
const inOrder = oneAtATime();

/** The files of a message, from the bot or from the person. */
export function SentFiles({ chat, message }: { chat: string; message: ChatMessage }) {
  const { seq, attachments } = message;
  const files = message.files ?? attachments?.map(describeUpload);
  if (!files?.length) return null;
  return (
    <div class="files">
      {files.map((file, index) => (
        <SentFile key={index} file={file} at={{ chat, seq, index }} />
      ))}
    </div>
  );
}

/** A picture or a voice note is fetched at once, and anything else when it is asked for. */
function SentFile({ file: { name, kind, mediaType }, at }: { file: Shown; at: FileInChat }) {
  const { client } = useGateway();
  const { run, isRunning, error } = useAction();
  const [url, setUrl] = useState<string>();

  async function load(): Promise<string> {
    // A blob has this app's origin, so one that a browser could open as a page must not get its own type.
    const isMedia = kind === "image" || SOUND.test(mediaType);
    const type = isMedia ? mediaType : "application/octet-stream";
    const loaded = URL.createObjectURL(await inOrder(() => fetchFile(client, at, type)));
    setUrl(loaded);
    return loaded;
  }
  async function save(): Promise<void> {
    Object.assign(document.createElement("a"), { href: url ?? (await load()), download: name }).click();
  }

  // A file that is no longer kept stays a chip, which says so when it is pressed.
  useEffect(() => void (kind !== "document" && load().catch(() => {})), []);
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);

  if (url && kind === "image") {
    return (
      <a href={url} download={name} title={t.chat.download(name)}>
        <img src={url} alt={name} />
      </a>
    );
  }
  // biome-ignore lint/a11y/useMediaCaption: a spoken answer is sent as text too
  if (url && kind === "voice") return <audio src={url} controls aria-label={name} />;
  return (
    <div>
      <button
        type="button"
        class="chip"
        disabled={isRunning}
        aria-label={t.chat.download(name)}
        onClick={() => run(save)}
      >
        <Icon name="file" /> <bdi class="clipped">{name}</bdi>
      </button>
      <Fault error={error} />
    </div>
  );
}
