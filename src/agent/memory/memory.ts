import { lazily } from "../../base/lazily.js";
import type { Space } from "../../core/tool/context.js";
import type { Memory } from "../../core/tool/memory.js";

const loadNotebooks = lazily(() => import("./notebook.js"));

export function memoryOf(space: Space, facts: Omit<Memory, "search">): Memory {
  return {
    ...facts,
    search: async (query, options = {}) => (await loadNotebooks()).searchNotes(space, query, options),
  };
}
