import { logFault } from "../../base/logging/logger.js";
import { askRule } from "../../core/plugin/rules.js";
import type { Origin } from "../../state/sessions/inbox.js";
import { contextOf } from "../access/message-context.js";
import type { Parts } from "../services.js";

/** Whether a plugin must see the model's words before anybody else does. Unfinished text is then never shown. */
export const needsReview = ({ registry }: Pick<Parts, "registry">) => registry.beforeReply.length > 0;

/**
 * Puts some of the model's words through the `beforeReply` hooks, in order. Resolves with what may be shown, which is
 * empty if a hook withheld it, or with `undefined` if a hook failed.
 */
export async function review(
  { registry, log }: Pick<Parts, "registry" | "log">,
  origin: Origin,
  kind: "answer" | "thinking",
  written: string,
): Promise<string | undefined> {
  let text = written;
  for (const { plugin, hook } of registry.beforeReply) {
    if (text === "") break;
    try {
      const ruling = await askRule((signal) => hook({ ...contextOf(origin), kind, text, signal }));
      if (ruling) text = ruling === "drop" ? "" : ruling.reply.trim();
    } catch (error) {
      logFault(log, error, `running the plugin ${plugin}`);
      return undefined;
    }
  }
  return text;
}
