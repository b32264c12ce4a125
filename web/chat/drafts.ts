// What a person has written and the bot has yet to store. Text is in localStorage and files are in IndexedDB, so both
// outlast a reload, and stay until they are sent or removed, or the person signs out.
import { clear, createStore, delMany, get, set } from "idb-keyval";
import { useLayoutEffect, useState } from "preact/hooks";
import { newId } from "../gateway.js";
import { t } from "../texts/texts.js";

export interface DraftFile {
  id: string;
  name: string;
  size: number;
}

export interface Content {
  text: string;
  files: DraftFile[];
}

/** A message that has left the box. Its id is its idempotency key. */
export interface Unsent extends Content {
  id: string;
  atMs: number;
}

export interface Draft extends Content {
  unsent: Unsent[];
  /** Why a message came back into the box. */
  error?: string;
}

export interface ChatAddress {
  user: string;
  chat: string;
}

const PREFIX = "natter.draft.";
const BLANK: Draft = { text: "", files: [], unsent: [] };

const keyOf = ({ user, chat }: ChatAddress) => `${PREFIX}${user}/${chat}`;
const keysUnder = (prefix: string) => Object.keys(localStorage).filter((key) => key.startsWith(prefix));

// What the browser has no room to store is still here for as long as the page is open.
const unstored = new Map<string, Draft>();
const openFiles = new Map<string, File>();
const fileStore = createStore("natter", "draft-files");

export const readDraft = (of: ChatAddress): Draft =>
  unstored.get(keyOf(of)) ?? JSON.parse(localStorage.getItem(keyOf(of)) ?? "null") ?? BLANK;

export function chatsWithDrafts(user: string): string[] {
  const prefix = keyOf({ user, chat: "" });
  return keysUnder(prefix).map((key) => key.slice(prefix.length));
}

const filesOf = (draft: Draft) => [draft, ...draft.unsent].flatMap(({ files }) => files.map(({ id }) => id));

export function editDraft(of: ChatAddress, edit: (draft: Draft) => Partial<Draft>): void {
  const key = keyOf(of);
  const before = readDraft(of);
  const after = { ...before, ...edit(before) };
  try {
    if (after.text || after.files.length + after.unsent.length > 0) localStorage.setItem(key, JSON.stringify(after));
    else localStorage.removeItem(key);
    unstored.delete(key);
  } catch {
    unstored.set(key, after);
  }

  const dropped = filesOf(before).filter((id) => !filesOf(after).includes(id));
  for (const id of dropped) openFiles.delete(id);
  if (dropped.length > 0) delMany(dropped, fileStore).catch(() => {});
  dispatchEvent(new Event("draft"));
}

export const discardDraft = (of: ChatAddress) => editDraft(of, () => BLANK);

export function discardAllDrafts(): void {
  for (const key of keysUnder(PREFIX)) localStorage.removeItem(key);
  unstored.clear();
  openFiles.clear();
  clear(fileStore).catch(() => {});
}

export function attachToDraft(of: ChatAddress, chosen: Iterable<File>): void {
  const added = [...chosen].map((file) => {
    const id = newId();
    openFiles.set(id, file);
    set(id, file, fileStore).catch(() => {});
    return { id, name: file.name, size: file.size };
  });
  editDraft(of, ({ files }) => ({ files: [...files, ...added] }));
}

/** A file that the browser did not keep fails its message, which must not go without it. */
export async function openDraftFile({ id, name }: DraftFile): Promise<File> {
  const file = openFiles.get(id) ?? (await get<File>(id, fileStore));
  if (!file) throw new Error(t.chat.fileGone(name));
  return file;
}

/** Renders again whenever a draft changes, in this tab or another. */
export function useDraftChanges(): void {
  const [, setCount] = useState(0);
  useLayoutEffect(() => {
    const listening = new AbortController();
    for (const event of ["draft", "storage"]) {
      addEventListener(event, () => setCount((count) => count + 1), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
}
