import { lazily } from "../../base/lazily.js";
import type { Space } from "../../core/tool/context.js";
import type { Findings, Memory } from "../../core/tool/memory.js";

export const DEFAULT_LIMIT = 6;

const loadNotebooks = lazily(() => import("./notebook.js"));

/** `shared` has a search for each of the agent's knowledge folders. */
export function memoryOf(
  space: Space,
  facts: Pick<Memory, "hasNotes" | "limits">,
  shared: readonly Memory["search"][] = [],
): Memory {
  const searchNotes: Memory["search"] = async (query, options = {}) =>
    (await loadNotebooks()).searchNotes(space, query, options);
  if (shared.length === 0) return { ...facts, hasKnowledge: false, search: searchNotes };

  return {
    ...facts,
    hasKnowledge: true,
    async search(query, options = {}) {
      // A quick search runs in every turn, and most people who ask about shared documents have no notes.
      const searches = options.quick && !facts.hasNotes ? shared : [searchNotes, ...shared];
      return combine(await Promise.all(searches.map((search) => search(query, options))), options.limit);
    },
  };
}

/** The scores of two indexes cannot be compared, so hits are ordered by the words that they match, and then take turns. */
function combine(all: readonly Findings[], limit = DEFAULT_LIMIT): Findings {
  const total = (key: "searched" | "skipped" | "unread") => all.reduce((sum, findings) => sum + findings[key], 0);
  return {
    hits: all
      .flatMap(({ hits }) => hits.map((hit, position) => ({ hit, position })))
      .sort((a, b) => b.hit.matched - a.hit.matched || a.position - b.position)
      .slice(0, limit)
      .map(({ hit }) => hit),
    searched: total("searched"),
    skipped: total("skipped"),
    unread: total("unread"),
    garbled: all.flatMap(({ garbled }) => garbled),
  };
}
