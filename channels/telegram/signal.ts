import type { Api } from "grammy/web";

/** grammY works with Node's own signals, but its types name a polyfill's. */
export function forGrammy(signal: AbortSignal) {
  return signal as unknown as Parameters<Api["getMe"]>[0];
}
