import type { ChannelType } from "../channel/settings.js";
import { configJsonSchema } from "../config/json-schema.js";
import { configurationPage } from "./configuration.js";
import { directivesPage } from "./directives.js";

/** What `npm run schema` writes, by path in the repository. */
export function generatedFiles(channelTypes: readonly ChannelType[]): Record<string, string> {
  const schema = configJsonSchema(channelTypes);
  return {
    "natter.schema.json": `${JSON.stringify(schema, null, 2)}\n`,
    "docs/reference/configuration.md": configurationPage(schema),
    "docs/reference/directives.md": directivesPage(),
  };
}
