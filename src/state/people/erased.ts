import { createHash } from "node:crypto";
import type { Change, Store } from "../../storage/backend.js";
import { erasedKey } from "./keys.js";

/** What erasing does not touch, as it is somebody else's too, and may hold a person's words. */
export type ReviewItem =
  /** An agent's workspace, a group's notes and files, or a file that the person sent to a workspace. */
  | { kind: "workspace" | "group_notes" | "file"; path: string }
  /** The bot may have repeated the person's words to others here. `quotes` are the entries in which others quoted them. */
  | { kind: "conversation"; session: string; quotes: number[] };

const recordOf = (person: string) => erasedKey({ digest: createHash("sha256").update(person).digest("hex") });

export function markErased(person: string, atMs: number): Change {
  return { op: "set", record: recordOf(person), fields: { atMs: String(atMs) } };
}

/** The list is kept, as nobody may be watching when an erasure ends. It only grows, so a repeated step loses nothing. */
export function noteForReview(person: string, items: readonly ReviewItem[]): Change[] {
  if (items.length === 0) return [];
  const fields = items.map((item) => [
    `${item.kind} ${"path" in item ? item.path : item.session}`,
    JSON.stringify(item),
  ]);
  return [{ op: "set", record: recordOf(person), fields: Object.fromEntries(fields) }];
}

export async function readErased(store: Store, person: string): Promise<{ atMs?: number; review: ReviewItem[] }> {
  const { atMs, ...items } = await store.get(recordOf(person));
  const review = Object.keys(items)
    .sort()
    .map((name): ReviewItem => JSON.parse(items[name] ?? ""));
  return { atMs: atMs === undefined ? undefined : Number(atMs), review };
}

interface Said {
  person: string;
  atMs: number;
  isOwn?: boolean;
}

/**
 * Leaves out each of these messages, which are in order, that was said before its author was erased, and the bot's own that
 * follow it, which are likely to answer it.
 */
export async function withoutErased<Message>(
  store: Store,
  messages: readonly Message[],
  describe: (message: Message) => Said,
): Promise<Message[]> {
  const said = messages.map(describe);
  const authors = [...new Set(said.flatMap(({ person, isOwn }) => (isOwn ? [] : person)))];
  const times = await Promise.all(authors.map(async (person) => (await readErased(store, person)).atMs));

  let isErased = false;
  const verdicts = said.map(({ person, atMs, isOwn }) => {
    if (!isOwn) isErased = atMs <= (times[authors.indexOf(person)] ?? Number.NEGATIVE_INFINITY);
    return isErased;
  });
  return messages.filter((_, i) => !verdicts[i]);
}
