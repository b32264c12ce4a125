import { createHash } from "node:crypto";
import type { Attachment } from "../../core/channel/messages.js";
import type { Store } from "../../storage/backend.js";
import { noteShortLived } from "../people/people.js";
import { uploadKey } from "./keys.js";

/** `data` is in base64. A file that one person sends twice is stored once, and two people never share one. */
export async function saveUpload(
  store: Store,
  person: string,
  { data, ...facts }: { data: string; name?: string; mediaType?: string },
): Promise<Attachment> {
  const ref = createHash("sha256").update(`${person}\n`).update(data).digest("hex");
  const { ttlMs } = uploadKey.lifetime;
  const record = uploadKey({ ref });
  await store.commit({
    changes: [{ op: "set", record, fields: { person, data }, ttlMs }, noteShortLived(person, record, store.now())],
  });
  return { ...facts, ref, sizeBytes: Buffer.byteLength(data, "base64") };
}

export async function loadUpload(store: Store, ref: string): Promise<Buffer<ArrayBuffer> | undefined> {
  const { data } = await store.get(uploadKey({ ref }));
  return data === undefined ? undefined : Buffer.from(data, "base64");
}
