import type { Stats } from "node:fs";
import { basename, join } from "node:path";
import { withTimeLimit } from "../../base/abort.js";
import { garbledMessage, isGarbled } from "../../base/decoding.js";
import { messageOf } from "../../base/errors.js";
import { listExactly } from "../../base/open-exactly.js";
import type { Steps } from "../../base/slices.js";
import { head } from "../../base/text.js";
import { MINUTE_MS } from "../../base/time.js";
import { kindOf, MAX_BYTES } from "../attachments/contents.js";
import { readDocument } from "../attachments/documents.js";
import { withBytes } from "../attachments/spool.js";
import type { OpenMount, Readable } from "../space/mount.js";
import { withFile } from "../space/open-file.js";
import { MAX_REACHABLE_DEPTH } from "../space/space.js";
import { inspect, MAX_FILE_BYTES, readText, type Stamp, stampOf } from "../space/text-files.js";

const READING_LIMIT_MS = MINUTE_MS;
const MAX_CHARS = MAX_FILE_BYTES;
const ONLY_THE_START = `only its first ${MAX_FILE_BYTES >> 20} MB of text are searched`;

export interface DocumentFile {
  /** As the model names it: `knowledge/docs/vpn.md`. */
  path: string;
  stamp: Stamp;
  sizeBytes: number;
  changedAtMs: number;
}

export interface Searchable {
  text: string;
  /** A sentence on what a search will miss of it. */
  fault?: string;
}

/** The files of a knowledge folder, the latest first. Links to files are followed within it, and links to folders are not. */
export function* listDocuments(mount: OpenMount, at: string): Steps<DocumentFile[]> {
  const files: DocumentFile[] = [];
  const folders = [{ path: at, real: mount.resolveForReading(at) }];

  const add = (path: string, info: Stats) =>
    files.push({ path, stamp: stampOf(info), sizeBytes: info.size, changedAtMs: info.mtimeMs });

  for (const folder of folders) {
    const entries = entriesOf(folder.real);
    // A folder that cannot be listed goes on as a file, so that it is reported as one that cannot be opened is.
    const closed = entries ? undefined : inspect(folder.real);
    if (closed) add(folder.path, closed);

    for (const entry of entries ?? []) {
      const [path, real] = [`${folder.path}/${entry.name}`, join(folder.real, entry.name)];
      if (entry.name.startsWith(".") || !mount.shows(real)) continue;
      if (entry.isDirectory() && path.split("/").length < MAX_REACHABLE_DEPTH) folders.push({ path, real });
      const info = entry.isSymbolicLink() ? inspectIn(mount, path) : inspect(real);
      if (info?.isFile()) add(path, info);
      yield;
    }
    yield;
  }
  return files.sort((a, b) => b.changedAtMs - a.changedAtMs);
}

function entriesOf(real: string) {
  try {
    return listExactly(real);
  } catch {
    return undefined;
  }
}

/** A file that is out of reach counts as absent. */
export function inspectIn(mount: Readable, path: string): Stats | undefined {
  try {
    return inspect(mount.resolveForReading(path));
  } catch {
    return undefined;
  }
}

/** The text that `read` shows of a file, line for line. An image, or a document that yields none, is found by its name. */
export async function searchableOf(mount: Readable, file: DocumentFile, signal: AbortSignal): Promise<Searchable> {
  const { path, sizeBytes } = file;
  const kind = kindOf({ ref: path, name: path });
  const byName = (why: string) => ({ text: basename(path), fault: `${path} is found only by its name: ${why}` });

  if (kind === "image") return { text: basename(path) };
  if (kind !== "pdf" && kind !== "office") {
    const text = readText(mount, path);
    // A binary file is passed over in silence. One that cannot be opened is not.
    if (text === undefined)
      return withFile(mount, path, async () => ({ text: "" })).catch((error) => byName(messageOf(error)));
    if (sizeBytes > MAX_FILE_BYTES) return { text, fault: `Of ${path}, ${ONLY_THE_START}.` };
    return { text, fault: isGarbled(text) ? garbledMessage(path) : undefined };
  }

  if (sizeBytes > MAX_BYTES) return byName(`it is over ${MAX_BYTES >> 20} MB.`);
  try {
    const text = await documentText(kind, mount, path, signal);
    if (text.trim() === "") return byName("it holds no text, as a scan does not.");
    return {
      text: head(text, MAX_CHARS),
      fault: text.length > MAX_CHARS ? `Of ${path}, ${ONLY_THE_START}.` : undefined,
    };
  } catch (error) {
    signal.throwIfAborted();
    return byName(messageOf(error));
  }
}

function documentText(format: "pdf" | "office", mount: Readable, path: string, parent: AbortSignal): Promise<string> {
  const limit = { limitMs: READING_LIMIT_MS, parent, reason: () => new Error("it took too long to read.") };
  return withFile(mount, path, ({ handle, sizeBytes }) =>
    withTimeLimit(limit, async (signal) => {
      const window = { fromLine: 1, maxChars: MAX_CHARS, signal };
      const file = { attachment: { ref: path, name: path }, file: handle, sizeBytes };
      return (await withBytes(file, window, ({ buffer }) => readDocument(format, buffer, window))).text;
    }),
  );
}
