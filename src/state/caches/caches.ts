import type { Store } from "../../storage/backend.js";
import { mcpToolsKey, omitsOpeningTagKey } from "./keys.js";

// What the bot has learned of servers and models, and would learn again if it were lost.

/** `source` is a digest of the server's address or command. What another source listed under that name does not count. */
export async function readMcpTools(store: Store, server: string, source: string): Promise<string | undefined> {
  const stored = await store.get(mcpToolsKey({ server }));
  return stored.source === source ? stored.specs : undefined;
}

export async function saveMcpTools(
  store: Store,
  server: string,
  fields: { source: string; specs: string },
): Promise<void> {
  await store.commit({ changes: [{ op: "set", record: mcpToolsKey({ server }), fields }] });
}

export async function omitsOpeningTag(store: Store, model: string): Promise<boolean> {
  return "seen" in (await store.get(omitsOpeningTagKey({ model })));
}

export async function noteOmittedOpeningTag(store: Store, model: string): Promise<void> {
  const { ttlMs } = omitsOpeningTagKey.lifetime;
  await store.commit({ changes: [{ op: "set", record: omitsOpeningTagKey({ model }), fields: { seen: "1" }, ttlMs }] });
}
