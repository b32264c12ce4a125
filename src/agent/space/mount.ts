import type { Space } from "../../core/tool/context.js";

/** As much of a space as it takes to read a file. */
export type Readable = Pick<Space, "resolveForReading">;

/** A folder from elsewhere that a space shows, read-only, under a path of its own. */
export interface Mount {
  /** Where the space shows it, as `knowledge/docs`. */
  readonly at: string;
  /** Where it is on the host. */
  readonly path: string;
  /** Works out what may be read of it now. Throws if nothing may. */
  open(): OpenMount;
}

/** Its `resolveForReading` takes a path as the space shows it. */
export interface OpenMount extends Readable {
  /** Whether a real path is in the folder, and not kept from its readers. */
  shows(real: string): boolean;
}
