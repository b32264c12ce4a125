import { randomUUID } from "node:crypto";
import { NatterError } from "../../base/errors.js";
import { MINUTE_MS } from "../../base/time.js";

const PIECE_BYTES = 512 << 10;
const KEPT_MS = MINUTE_MS;

interface Download {
  source: AsyncGenerator<Buffer, void>;
  unsent: Buffer;
}

/** `data` is in base64. `next` asks for the piece after it, unless this is the last. */
interface Piece {
  data: string;
  next?: string;
}

/** Hands out a stream piece by piece, as a client asks. Nothing is written to disk, and one that is left is dropped. */
export class Downloads {
  readonly #paused = new Map<string, Download & { timer: NodeJS.Timeout }>();

  start(source: Download["source"]): Promise<Piece> {
    return this.#read({ source, unsent: Buffer.alloc(0) });
  }

  async resume(next: string): Promise<Piece> {
    const download = this.#paused.get(next);
    if (!download) throw new NatterError("That download has run out. Start it again.", { code: "no_such_download" });
    clearTimeout(download.timer);
    this.#paused.delete(next);
    return this.#read(download);
  }

  async #read({ source, unsent }: Download): Promise<Piece> {
    let bytes = unsent;
    while (bytes.length <= PIECE_BYTES) {
      const { done, value } = await source.next();
      if (done) return { data: bytes.toString("base64") };
      bytes = Buffer.concat([bytes, value]);
    }
    const next = randomUUID();
    const timer = setTimeout(() => this.#paused.delete(next), KEPT_MS).unref();
    this.#paused.set(next, { source, unsent: bytes.subarray(PIECE_BYTES), timer });
    return { data: bytes.toString("base64", 0, PIECE_BYTES), next };
  }
}
