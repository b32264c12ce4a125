import type { Lifetime } from "../kinds.js";
import { personOfSession } from "../sessions/session-key.js";
import { COPIES, heartbeatSpaceName, IMAGES, imageFolder, runSpaceName, spaceName, spacePath } from "./paths.js";

/** A session as a whole or, with `person`, what that person has in it. */
export interface FileOwner {
  session: string;
  person?: string;
}

export type FileKind = {
  /** Matches a file's path within the state folder. */
  pattern: RegExp;
  lifetime: Lifetime;
} & (
  | { owner: "bot"; erase?: undefined }
  /** `folders` names those that hold an owner's files and nobody else's, so erasing has nothing to search. */
  | { owner: "person" | "conversation"; erase: { folders(owner: FileOwner): string[] } | { never: string } }
);

/** Everything that the state folder can hold. A path is of the first kind that matches it. */
export const FILE_KINDS: Readonly<Record<string, FileKind>> = {
  /** Its rows have kinds of their own. */
  database: { pattern: /^natter\.(db(-wal|-shm|-journal)?|lock)$/, owner: "bot", lifetime: "permanent" },

  storeNote: { pattern: /^store\.json$/, owner: "bot", lifetime: "permanent" },

  gatewayToken: { pattern: /^gateway\.token$/, owner: "bot", lifetime: "permanent" },

  /** Where the running bot listens. */
  gatewayAddress: { pattern: /^gateway\.json$/, owner: "bot", lifetime: "until_done" },

  /** What a running process has not taken over from the configuration. */
  unapplied: { pattern: /^unapplied\//, owner: "bot", lifetime: "until_done" },

  /** The mark of a space that a sandboxed command may have left in disorder. */
  untidy: { pattern: /^untidy\//, owner: "bot", lifetime: "until_done" },

  /** Which resumed turn a process is running. The next one to resume a turn removes those over a day old. */
  crashTrail: { pattern: /^crashes\//, owner: "bot", lifetime: "until_done" },

  /** An agent's own, unless the configuration puts it elsewhere. */
  workspace: { pattern: /^workspace(-[^/]+)?\//, owner: "bot", lifetime: "permanent" },

  /** The files and notes of a person or a group. Its threads share it, so it goes with the main session only. */
  space: {
    pattern: /^spaces\/[^/]+\//,
    owner: "conversation",
    lifetime: "permanent",
    erase: {
      folders({ session, person }) {
        const isWhole = person === undefined || person === personOfSession(session);
        return isWhole ? [spaceName(session), heartbeatSpaceName(session), runSpaceName(session)].map(spacePath) : [];
      },
    },
  },

  image: {
    pattern: /^attachments\/[\da-f]+\/[\da-f]+\/[^/]+$/,
    owner: "person",
    lifetime: "permanent",
    erase: { folders: (owner) => [`${IMAGES}/${imageFolder(owner)}`] },
  },

  /** A file that was sent. It goes once a platform has it, but a web chat and an undelivered reply keep theirs. */
  outboxCopy: {
    pattern: /^outbox\/[\da-f]+\/[\da-f]+\/[^/]+$/,
    owner: "person",
    lifetime: "permanent",
    erase: { folders: (owner) => [`${COPIES}/${imageFolder(owner)}`] },
  },

  /** As version 0.2.0 stored them. */
  sharedImage: {
    pattern: /^attachments\/[^/]+$/,
    owner: "person",
    lifetime: "permanent",
    erase: { never: "It is named by its content alone, so only the transcripts that refer to it tell whose it is." },
  },

  /** A file that is being written, and gets its name when it is whole. */
  unfinished: { pattern: /^[^/]*\.[\da-f-]{36}\.tmp$/, owner: "bot", lifetime: "until_done" },

  restoreInProgress: { pattern: /^restore\.partial\//, owner: "bot", lifetime: "until_done" },

  setAsideByRestore: {
    pattern: /^long-paths\//,
    owner: "conversation",
    lifetime: "permanent",
    erase: { never: "The restore asked the operator to review it. The `.path` file beside it says where it was." },
  },
};

export function findFileKind(path: string): FileKind | undefined {
  return Object.values(FILE_KINDS).find(({ pattern }) => pattern.test(path));
}

/**
 * The folders to remove from the state folder to erase an owner's files. They need not exist. Call `eraseFiles` first,
 * which also finds what the owner sent to a shared inbox, and gives the quotas their room back.
 */
export function foldersToErase(owner: FileOwner): string[] {
  return Object.values(FILE_KINDS).flatMap(({ erase }) => (erase && "folders" in erase ? erase.folders(owner) : []));
}
