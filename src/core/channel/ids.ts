import { clipLine } from "../../base/text.js";
import type { Channel, IdKind } from "./channel.js";

type Platform = Pick<Channel, "id" | "idShapes">;

/** What may stand where a heartbeat or a job is told which chat to report to. */
export const TARGETS: readonly IdKind[] = ["person", "group", "directChat"];

/** Of these kinds, those that the id could be. On a channel that does not describe its ids, that is all of them. */
export function possibleKinds({ idShapes }: Platform, id: string, kinds: readonly IdKind[]): IdKind[] {
  return kinds.filter((kind) => (idShapes ? idShapes[kind]?.pattern.test(id) : id !== ""));
}

/** Says why the id can be none of these kinds, and what would do. `undefined` if it can be one. */
export function idFault(platform: Platform, id: string, kinds: readonly IdKind[]): string | undefined {
  if (possibleKinds(platform, id, kinds).length > 0) return undefined;
  const wanted = kinds.flatMap((kind) => platform.idShapes?.[kind]?.description ?? []).join(", or ");
  return `"${clipLine(id, 60)}" can match nothing on ${platform.id}. Give ${wanted || "an id"}.`;
}
