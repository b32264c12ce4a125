import type { z } from "zod";
import { checked } from "../config/check.js";
import type { Plugin } from "./plugin.js";

/** Makes a plugin from its settings, and throws an error that names each fault in them. */
export interface ConfigurablePlugin<Input = unknown> {
  (settings: Input): Plugin;
  schema: z.ZodType;
}

/**
 * Declares a plugin that has settings. Code calls the result. The configuration file names the module that has it as
 * its default export, and faults in `settings` are then reported along with the file's others.
 */
export function configurablePlugin<Schema extends z.ZodType>(
  schema: Schema & z.ZodType<z.output<Schema>>,
  create: (settings: z.output<Schema>) => Plugin,
): ConfigurablePlugin<z.input<Schema>> {
  return Object.assign((settings: unknown) => create(checked<z.output<Schema>>(schema, settings, ["settings"])), {
    schema,
  });
}
