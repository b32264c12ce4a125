import { z } from "zod";
import { NatterError } from "../../base/errors.js";
import { formatPath } from "../../core/config/faults.js";

const options = z.object({
  thread: z.string().optional(),
  account: z.string().optional(),
  idempotencyKey: z.string().optional(),
});

const ARGUMENTS = {
  send: z.object({
    to: z.string(),
    post: options.extend({
      text: z.string().optional(),
      files: z.array(z.object({ name: z.string(), caption: z.string().optional() })).optional(),
      trusted: z.boolean().optional(),
    }),
  }),
  run: z.object({
    to: z.string(),
    prompt: z.string(),
    options: options.extend({ tools: z.array(z.string()).optional() }),
  }),
};

/** A program often passes on parsed JSON, which no compiler has checked. What it gets wrong must not be stored. */
export function checkArguments(method: keyof typeof ARGUMENTS, given: object): void {
  const [issue] = ARGUMENTS[method].safeParse(given).error?.issues ?? [];
  if (!issue) return;
  throw new NatterError(`bot.${method}: ${formatPath(issue.path)}: ${issue.message}.`, { code: "bad_params" });
}
