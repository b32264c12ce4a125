import { NatterError } from "../../base/errors.js";
import type { Secrets } from "../../base/logging/secrets.js";
import type { Texts } from "../../base/texts/catalog.js";
import type { Address } from "../../core/channel/account.js";
import type { FileLimits } from "../../core/channel/channel.js";
import type { NewFile, OutboundFile } from "../../core/channel/messages.js";
import { openCopy, saveCopy } from "../../state/files/copies.js";
import { type FileToSend, notice, type Reply, type UnsentFile } from "../../state/outbox/outbox.js";
import type { StoredFile } from "../../state/outbox/stored-file.js";
import type { Parts } from "../services.js";

const MEGABYTE = 1024 * 1024;
/** Enough to tell an image's format by. */
const START_BYTES = 12;
/** A secret that lies across two chunks is found if it is no longer than this. */
const OVERLAP_CHARS = 4096;
const SCAN_BYTES = 256 * 1024;

export interface FileOrder {
  to: Address;
  /** With `person`, whose copy it is. */
  session: string;
  person: string;
  /** The copies that the session has stored since then are not evicted to make room for this one. */
  turnStartedAtMs?: number;
  signal?: AbortSignal;
}

export const isStored = (file: FileToSend): file is StoredFile => "ref" in file;

/** Why a channel cannot take a file, if it cannot. */
export function refusalOf(
  limits: FileLimits | undefined,
  { name, sizeBytes }: Pick<StoredFile, "name" | "sizeBytes">,
): UnsentFile | undefined {
  if (!limits) return { name, problem: "no_files" };
  if (sizeBytes <= limits.maxBytes) return undefined;
  return { name, problem: "too_large", limitMb: Math.floor((100 * limits.maxBytes) / MEGABYTE) / 100 };
}

export function explainUnsent({ name, problem, limitMb = 0 }: UnsentFile, texts: Texts): string {
  return texts.unsentFile[problem](name, limitMb);
}

/**
 * Copies a file for the outbox, unless its chat cannot take it. Throws if it is empty, which the platforms refuse, or
 * holds one of the bot's secrets.
 */
export async function storeFile(
  { stateDir, store, config, accounts, secrets }: Pick<Parts, "stateDir" | "store" | "config" | "accounts" | "secrets">,
  { to, signal, turnStartedAtMs = store.now(), ...owner }: FileOrder,
  { bytes, caption, voice, durationMs, ...given }: NewFile,
): Promise<FileToSend> {
  // The caller may reuse its buffer as soon as this returns.
  const chunks = bytes instanceof Uint8Array ? [new Uint8Array(bytes)] : bytes;
  const { describeFile, fileName } = await import("./file-facts.js");
  const name = fileName(given.name);
  const limits = accounts.find(({ key }) => key === to.account)?.channel.files;
  const holdsSecret = secretFinder(secrets);
  let start = Buffer.alloc(0);
  let sizeBytes = 0;
  let refusal = refusalOf(limits, { name, sizeBytes });
  if (refusal) return refusal;

  async function* checked() {
    for await (const chunk of chunks) {
      signal?.throwIfAborted();
      if (!(chunk instanceof Uint8Array)) throw new TypeError(`The bytes of ${name} must be a Buffer or a Uint8Array.`);
      sizeBytes += chunk.length;
      refusal = refusalOf(limits, { name, sizeBytes });
      if (refusal) throw new Error(`${name} is too large.`);
      if (holdsSecret(chunk)) throw new Error(`${name} holds one of the bot's secrets, so it cannot be sent.`);
      start = Buffer.concat([start, chunk.subarray(0, START_BYTES - start.length)]);
      yield chunk;
    }
    if (sizeBytes === 0) throw new Error(`${name} is empty, so it cannot be sent.`);
  }

  try {
    const outbox = { account: to.account, chat: to.conversation.id };
    const claim = { ...owner, outbox, turnStartedAtMs, quota: config.tools.media.quotas.outgoing };
    const copy = await saveCopy({ stateDir, store }, claim, checked());
    if (!copy) throw new Error(`The quota for files that are sent has no room for ${name}.`);
    const facts = describeFile({ name, mediaType: given.mediaType, voice }, start);
    return { ...facts, ...copy, sizeBytes, durationMs, caption: caption?.trim() || undefined };
  } catch (error) {
    if (refusal) return refusal;
    throw error;
  }
}

/** The files as a channel is given them. */
export function openFiles(stateDir: string, files: readonly StoredFile[]): Promise<OutboundFile[]> {
  const open = async (file: StoredFile) => {
    const { name, mediaType, kind, durationMs } = file;
    const blob = await openCopy(stateDir, file);
    if (blob) return { name, mediaType, kind, durationMs, blob };
    const message =
      "A file's copy is not in the state folder. It was removed, or the processes do not share that folder.";
    throw new NatterError(message, { code: "file_gone" });
  };
  return Promise.all(files.map(open));
}

/** Makes a function that is given a file's chunks in order. */
function secretFinder(secrets: Secrets): (chunk: Uint8Array) => boolean {
  let text = "";
  return ({ buffer, byteOffset, length }) => {
    const bytes = Buffer.from(buffer, byteOffset, length);
    for (let at = 0; at < length; at += SCAN_BYTES) {
      text = text.slice(-OVERLAP_CHARS) + bytes.toString("latin1", at, at + SCAN_BYTES);
      if (secrets.maskKnown(text) !== text) return true;
    }
    return false;
  };
}

/**
 * The messages that carry these files, in their order, with a sentence in place of each that cannot go. Pictures in a
 * row make an album under all their captions. Any other file that has a caption goes alone, so that it stays with it.
 */
export function fileReplies(files: readonly FileToSend[], locale: string, texts: Texts): Reply[] {
  const replies: Reply[] = [];
  for (const file of files) {
    const last = replies.at(-1);
    if (!isStored(file)) {
      replies.push(notice(explainUnsent(file, texts)));
    } else if (last?.files?.every((other) => goTogether(other, file))) {
      last.files = [...last.files, file];
      last.markdown = [last.markdown, file.caption].filter(Boolean).join("\n\n") || undefined;
    } else {
      replies.push({ kind: "file", markdown: file.caption, files: [file], locale });
    }
  }
  return replies;
}

function goTogether(a: StoredFile, b: StoredFile): boolean {
  return a.kind === b.kind && (a.kind === "image" || (a.kind === "document" && !a.caption && !b.caption));
}
