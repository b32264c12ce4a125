import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Change } from "../../storage/backend.js";
import { IMAGES } from "../files/paths.js";
import type { Disk } from "../files/quota.js";
import { imageUsesKey } from "../people/keys.js";
import type { Entry } from "../sessions/transcript.js";

// Version 0.2.0 named an image by its content alone, so two people can share a file. It goes with its last use.

export function oldImagesIn(entry: Entry): string[] {
  const images = entry.type === "user" || entry.type === "tool" ? (entry.images ?? []) : [];
  return images.map(({ name }) => name).filter((name) => name === basename(name));
}

export function indexOldImages(session: string, position: number, entry: Entry): Change[] {
  const member = JSON.stringify([session, position]);
  return oldImagesIn(entry).map((name) => ({ op: "index", index: imageUsesKey({ name }), member, score: 0 }));
}

/** Call it before the entry goes, so that a crash leaves no file that nothing leads to. */
export async function releaseOldImages({ store, stateDir }: Disk, session: string, position: number, entry: Entry) {
  for (const name of oldImagesIn(entry)) {
    const index = imageUsesKey({ name });
    await store.commit({ changes: [{ op: "unindex", index, member: JSON.stringify([session, position]) }] });
    const isUnused = (await store.members(index, { limit: 1 })).length === 0;
    if (isUnused) await rm(join(stateDir, IMAGES, name), { force: true });
  }
}
