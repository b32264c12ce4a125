import { AssertionError } from "node:assert";
import type { SeenRequest } from "./scripted-model.js";

const EXCERPT_CHARS = 40;

/**
 * Throws unless each request begins with the whole of the one before it, which is what a provider's prompt cache needs.
 * Give it the requests of one conversation. `/new` and a compaction rightly start the prompt afresh.
 */
export function assertCacheable(requests: readonly SeenRequest[]): void {
  if (requests.length < 2) throw new AssertionError({ message: "It takes two requests or more to check caching." });

  const prompts = requests.map(inCacheOrder);
  for (const [i, earlier] of prompts.slice(0, -1).entries()) {
    for (const [part, was] of earlier) {
      const is = prompts[i + 1]?.get(part) ?? "";
      if (is !== was) {
        throw new AssertionError({ message: `Request ${i + 2} misses the cache at ${part}: ${contrast(was, is)}.` });
      }
    }
  }
}

function inCacheOrder({ tools, system, messages }: SeenRequest): Map<string, string> {
  return new Map([
    ["the tools", JSON.stringify(tools)],
    ["the system prompt", system],
    ...messages.map((message, i): [string, string] => [`message ${i + 1}`, JSON.stringify(message)]),
  ]);
}

function contrast(was: string, is: string): string {
  let at = 0;
  while (was[at] === is[at]) at += 1;
  const excerpt = (text: string) => `«${text.slice(Math.max(0, at - EXCERPT_CHARS), at + EXCERPT_CHARS)}»`;
  return `${excerpt(was)} became ${excerpt(is)}`;
}
