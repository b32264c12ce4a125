import { z } from "zod";
import type { ChannelType } from "../channel/settings.js";
import { pluginsSchema } from "../plugins/load.js";
import { channelsSchema } from "./channels.js";
import { configSchema } from "./schema.js";

/** The configuration file as JSON Schema, for editors. */
export function configJsonSchema(channelTypes: readonly ChannelType[]): object {
  const schema = configSchema.extend({ channels: channelsSchema(channelTypes), plugins: pluginsSchema });
  return z.toJSONSchema(schema.meta({ title: "Natter configuration" }), {
    io: "input",
    override({ zodSchema, jsonSchema }) {
      if (!(zodSchema instanceof z.ZodObject)) return;
      // Zod takes a section for required, not knowing that a missing one is filled in.
      const required = jsonSchema.required?.filter((key) => !z.safeParse(zodSchema.shape[key], undefined).success);
      jsonSchema.required = required?.length ? required : undefined;
    },
  });
}
