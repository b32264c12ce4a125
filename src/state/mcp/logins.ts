import { createHash } from "node:crypto";
import type { Change, Store } from "../../storage/backend.js";
import type { Item } from "../../storage/contents.js";
import { mcpLoginKey } from "./keys.js";

export interface LoginTarget {
  server: string;
  /** A login is for one address. If the server's name is given to another, that one gets no token. */
  url: string;
}

export interface StoredLogin {
  /** As JSON. */
  grant?: string;
  /** What the server has refused a request for want of. The next login asks for it. */
  wantedScope?: string;
}

// Hashed, as an address may hold a key.
const digestOf = (url: string) => createHash("sha256").update(url).digest("hex");

export async function readLogin(store: Store, { server, url }: LoginTarget): Promise<StoredLogin> {
  const { address, grant, wantedScope } = await store.get(mcpLoginKey({ server }));
  return address === digestOf(url) ? { grant, wantedScope } : {};
}

export async function saveLogin(store: Store, { server, url }: LoginTarget, grant: string): Promise<void> {
  const fields = { address: digestOf(url), grant, wantedScope: null };
  await store.commit({ changes: [{ op: "set", record: mcpLoginKey({ server }), fields }] });
}

/** Changes nothing if the operator has logged in or out since `grant` was read. */
export async function updateLogin(
  store: Store,
  { server }: LoginTarget,
  grant: string,
  fields: { grant: string } | { wantedScope: string },
): Promise<void> {
  const record = mcpLoginKey({ server });
  const change: Change = { op: "set", record, fields };
  await store.commit({ guards: [{ record, field: "grant", equals: grant }], changes: [change] });
}

/** Resolves with whether there was one. */
export async function deleteLogin(store: Store, server: string): Promise<boolean> {
  const record = mcpLoginKey({ server });
  const { grant } = await store.get(record);
  await store.commit({ changes: [{ op: "delete", record }] });
  return grant !== undefined;
}

export async function* withoutLogins(items: AsyncIterable<Item>): AsyncIterable<Item> {
  for await (const item of items) if (!mcpLoginKey.parse(item.key)) yield item;
}
