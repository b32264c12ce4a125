import { createRequire } from "node:module";

/** How Natter names itself to another program. */
export function productInfo(): { name: string; title: string; version: string } {
  const { version } = createRequire(import.meta.url)("natter/package.json");
  return { name: "natter", title: "Natter", version };
}
