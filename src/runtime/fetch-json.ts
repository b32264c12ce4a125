import { codeOf, NatterError, rootCause } from "../errors.js";
import { withTimeLimit } from "./abort.js";
import { readLimited } from "./read-limited.js";
import { SECOND_MS } from "./time.js";

interface Options extends RequestInit {
  signal: AbortSignal;
  limitMs: number;
  maxBytes: number;
}

/** Rejects with a few words that quote neither the request nor the answer, as both may hold a key. */
export async function fetchJson(url: string, { signal, limitMs, maxBytes, ...init }: Options): Promise<unknown> {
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
      return JSON.parse(new TextDecoder().decode(body));
    });
  } catch (error) {
    if (error instanceof NatterError) throw error;
    if (error instanceof SyntaxError) throw failure("the answer is not JSON");
    throw failure(`the request failed (${codeOf(rootCause(error)) ?? "no connection"})`);
  }
}

export const noAnswerWithin = (limitMs: number) => failure(`no answer within ${limitMs / SECOND_MS} s`);

const failure = (message: string) => new NatterError(message, { code: "look_up_failed" });
