import { withTimeLimit } from "./abort.js";
import { decode } from "./decoding.js";
import { codeOf, NatterError, rootCause } from "./errors.js";
import { SECOND_MS } from "./time.js";

interface Options extends RequestInit {
  signal: AbortSignal;
  limitMs: number;
  maxBytes: number;
}

/** Rejects with a few words that quote neither the request nor the answer, as both may hold a key. */
export async function fetchBytes(url: string, { signal, limitMs, maxBytes, ...init }: Options): Promise<Uint8Array> {
  const reason = () => noAnswerWithin(limitMs);
  try {
    return await withTimeLimit({ limitMs, parent: signal, reason }, async (signal) => {
      const response = await fetch(url, { ...init, signal });
      if (!response.ok) {
        await response.body?.cancel();
        throw failure(`HTTP ${response.status}`);
      }
      const body = await readLimited(response, maxBytes);
      if (!body) throw failure("the answer is too large");
      return body;
    });
  } catch (error) {
    if (error instanceof NatterError) throw error;
    throw failure(`the request failed (${codeOf(rootCause(error)) ?? "no connection"})`);
  }
}

export const fetchJson = (url: string, options: Options) => fetchBytes(url, options).then(parseAnswer);

export function parseAnswer(body: Uint8Array): unknown {
  try {
    return JSON.parse(decode(body));
  } catch {
    throw failure("the answer is not JSON");
  }
}

export const noAnswerWithin = (limitMs: number) => failure(`no answer within ${limitMs / SECOND_MS} s`);

const failure = (message: string) => new NatterError(message, { code: "look_up_failed" });

/** Resolves with `undefined` as soon as the body passes the limit, whatever size was claimed for it. */
export async function readLimited(
  { body }: { body: AsyncIterable<Uint8Array> | null },
  maxBytes: number,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
