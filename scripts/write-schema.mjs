import { writeFileSync } from "node:fs";
import { CHANNEL_TYPES } from "../dist/src/cli/context.js";
import { generatedFiles } from "../dist/src/cli/reference/files.js";

for (const [path, text] of Object.entries(generatedFiles(CHANNEL_TYPES))) {
  writeFileSync(new URL(`../${path}`, import.meta.url), text);
}
