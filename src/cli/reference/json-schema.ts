import { z } from "zod";
import { channelsSchema } from "../../app/config/channels.js";
import { configSchema } from "../../app/config/schema.js";
import { pluginsSchema } from "../../app/plugins/load.js";
import type { ChannelType } from "../../core/channel/channel-type.js";
import { isNode, type Node } from "./keys.js";

/** Every key of the configuration file, with all that its declaration says of it. */
export function describeConfig(channelTypes: readonly ChannelType[]): Node {
  const schema = configSchema.extend({ channels: channelsSchema(channelTypes), plugins: pluginsSchema });
  return z.toJSONSchema(schema.meta({ title: "Natter configuration" }), {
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
}

/** The configuration file as standard JSON Schema, for editors. */
export function configJsonSchema(channelTypes: readonly ChannelType[]): Node {
  return JSON.parse(JSON.stringify(describeConfig(channelTypes), (_, node) => withoutDefaultsTo(node)));
}

function withoutDefaultsTo(node: unknown): unknown {
  if (!isNode(node) || typeof node.description !== "string") return node;
  const { defaultsTo, description, ...rules } = node;
  return { ...rules, description };
}
