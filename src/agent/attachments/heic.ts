import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import decode, { init } from "@discourse/heic/decode.js";

/** Four bytes for each pixel, row by row. */
export interface Pixels {
  data: Uint8ClampedArray<ArrayBuffer>;
  width: number;
  height: number;
}

/** The main picture of a HEIC file, upright. The image library's own build has no decoder for that codec. */
export async function decodeHeic(bytes: Uint8Array<ArrayBuffer>): Promise<Pixels> {
  // The decoder was built for browsers, where it would fetch its code.
  const wasm = await readFile(createRequire(import.meta.url).resolve("@discourse/heic/codec/dec/heic_dec.wasm"));
  await init({ wasmBinary: new Uint8Array(wasm).buffer, print() {}, printErr() {} });
  const { data, width, height } = await decode(bytes.buffer);
  return { data, width, height };
}
