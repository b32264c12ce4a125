/** The kinds of file that have a quota each: attachments, images for a model, and copies of files that are sent. */
export const POOLS = ["received", "images", "outgoing"] as const;

export type Pool = (typeof POOLS)[number];

/** A file that Natter put on disk for somebody, and may remove again to make room. */
export interface KeptFile {
  pool: Pool;
  /** Relative to the state folder, or absolute for a workspace elsewhere. No two kept files have the same. */
  path: string;
  sizeBytes: number;
  person: string;
  session: string;
  /** Of a file that others can change, its SHA-256 in hex. Once it differs, the file is not Natter's to evict. */
  digest?: string;
  /** The file is not evicted while this chat has unsent replies. */
  outbox?: { account: string; chat: string };
}

/** A floor on each file's weight makes a quota bound the number of files too. */
const MIN_WEIGHT_BYTES = 64_000;

export const weightOf = ({ sizeBytes }: Pick<KeptFile, "sizeBytes">) => Math.max(sizeBytes, MIN_WEIGHT_BYTES);

/** The order of the fields is fixed, so that one file always has one name in the store. */
export function nameKeptFile({ pool, path, sizeBytes, person, session, digest, outbox }: KeptFile): string {
  const chat = outbox && { account: outbox.account, chat: outbox.chat };
  return JSON.stringify({ pool, path, sizeBytes, person, session, digest, outbox: chat });
}

export const parseKeptFile = (name: string): KeptFile => JSON.parse(name);
