import { writeFileSync } from "node:fs";
import { CHANNEL_TYPES } from "../dist/src/cli/context.js";
import { configJsonSchema } from "../dist/src/config/json-schema.js";

const file = new URL("../natter.schema.json", import.meta.url);
writeFileSync(file, `${JSON.stringify(configJsonSchema(CHANNEL_TYPES), null, 2)}\n`);
