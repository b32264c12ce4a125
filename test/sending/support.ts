import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { defineTool } from "natter";
import sharp from "sharp";
import { z } from "zod";

export const picture = (width = 40, height = 30) =>
  sharp({ create: { width, height, channels: 3, background: "teal" } })
    .png()
    .toBuffer();

/** One reply that calls `send_file` for each path, or `[path, caption]`. */
export const sending = (...files) => ({
  calls: files.map((file) => [file].flat()).map(([path, caption]) => ({ name: "send_file", input: { path, caption } })),
});

export const toolThat = (name, run) =>
  defineTool({ name, description: "A tool of one's own.", input: z.object({}), run: (_, context) => run(context) });

/** The outbox's copies that are on disk. */
export function copiesIn(stateDir) {
  const folder = join(stateDir, "outbox");
  return existsSync(folder)
    ? readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile())
    : [];
}
