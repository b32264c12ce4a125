import { createHash } from "node:crypto";
import { isAbsolute, relative, sep } from "node:path";

// Paths within the state folder, written with `/` on every system.

export const IMAGES = "attachments";
/** The outbox's copies of files, in the same folders as images are. */
export const COPIES = "outbox";
/** Has an empty file for each space in which a sandboxed command has begun, until the space is tidied. */
export const UNTIDY = "untidy";
/** Has a file for each process that is resuming a turn, which names the turn whose code is running. */
export const CRASHES = "crashes";

const digestOf = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 16);

/** The folder within `IMAGES` for a session's images, or for those that one person brought to it. */
export function imageFolder({ session, person }: { session: string; person?: string }): string {
  return person === undefined ? digestOf(session) : `${digestOf(session)}/${digestOf(person)}`;
}

/** A folder name that an operator can recognize, and that no id can make collide, even where case is ignored. */
export function spaceName(peerKey: string): string {
  return `${peerKey.replace(/[^\w-]+/g, "-").slice(0, 80)}-${digestOf(peerKey)}`;
}

/** For a heartbeat that is aimed at a chat, whose readers must not be able to leave it instructions. */
export const heartbeatSpaceName = (session: string) => spaceName(`${session}:heartbeat`);

/** The same for the runs from outside that post in a chat. */
export const runSpaceName = (peerKey: string) => spaceName(`${peerKey}:run`);

export const spacePath = (name: string) => `spaces/${name}`;

/** A path as the store names it: from the state folder if it is within that, so that the folder can be moved. */
export function storedPath(stateDir: string, path: string): string {
  const names = relative(stateDir, path).split(sep);
  return names[0] === ".." || isAbsolute(names.join(sep)) ? path : names.join("/");
}
