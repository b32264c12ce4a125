import { z } from "zod";
import { channelsSchema } from "../../app/config/channels.js";
import { configSchema } from "../../app/config/schema.js";
import { pluginsSchema } from "../../app/plugins/load.js";
import type { ChannelType } from "../../core/channel/settings.js";
import { keysOf } from "./keys.js";

/** The configuration file as JSON Schema, for editors. */
export function configJsonSchema(channelTypes: readonly ChannelType[]): z.core.JSONSchema.JSONSchema {
  const schema = configSchema.extend({ channels: channelsSchema(channelTypes), plugins: pluginsSchema });
  const generated = z.toJSONSchema(schema.meta({ title: "Natter configuration" }), {
    io: "input",
    override({ zodSchema, jsonSchema }) {
      // Zod leaves out the default of a value that is tidied before it is checked.
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
      if (!(zodSchema instanceof z.ZodObject)) return;
      // Zod takes a section for required, not knowing that a missing one is filled in.
      const required = jsonSchema.required?.filter((key) => !z.safeParse(zodSchema.shape[key], undefined).success);
      jsonSchema.required = required?.length ? required : undefined;
    },
  });

  // Keys that share a declaration share an object, and each needs its own description.
  const described: z.core.JSONSchema.JSONSchema = JSON.parse(JSON.stringify(generated));
  for (const { node, meaning } of keysOf(described)) node.description = meaning;
  return described;
}
