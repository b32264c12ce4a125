import type { ChannelType } from "../../core/channel/channel-type.js";
import { configurationPage } from "./configuration.js";
import { directivesPage } from "./directives.js";
import { configJsonSchema, describeConfig } from "./json-schema.js";

/** What `npm run schema` writes, by path in the repository. */
export function generatedFiles(channelTypes: readonly ChannelType[]): Record<string, string> {
  return {
    "natter.schema.json": `${JSON.stringify(configJsonSchema(channelTypes), null, 2)}\n`,
    "docs/reference/configuration.md": configurationPage(describeConfig(channelTypes)),
    "docs/reference/directives.md": directivesPage(),
  };
}
