import type { FileFacts } from "../../core/channel/messages.js";
import type { KeptFile } from "../kept-file.js";

/** A file to send, as the store refers to it. Its bytes are a copy in the state folder, which every process shares. */
export interface StoredFile extends FileFacts {
  /** The copy's path within `COPIES`. */
  ref: string;
  sizeBytes: number;
  kept: KeptFile;
  /** In Markdown. */
  caption?: string;
}
