import type { z } from "zod";
import { NatterError } from "../../base/errors.js";
import type { Parts } from "../../chat/services.js";
import { formatPath } from "../../core/config/faults.js";
import { type Checked, METHODS, type Method, type Result } from "./protocol.js";
import type { Scope } from "./shapes.js";
import { type Caller, holds } from "./tokens.js";

export interface Call {
  parts: Parts;
  caller: Caller;
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
}

export type Handlers<Methods extends Method, Context = Call> = {
  [M in Methods]: (context: Context, params: Checked<M>) => Promise<Result<M>>;
};

const RULES: { [M in Method]: { scopes: readonly Scope[]; params: z.ZodType<Checked<M>> } } = METHODS;

export const isMethod = (name: string): name is Method => Object.hasOwn(METHODS, name);

/** The one way to a handler, from a socket or from the command line. */
export async function dispatch<Methods extends Method, M extends Methods, Context extends Call>(
  handlers: Handlers<Methods, Context>,
  context: Context,
  method: M,
  params: unknown,
): Promise<Result<M>> {
  const rule = RULES[method];
  requireScope(context.caller, rule.scopes, method);

  const checked = rule.params.safeParse(params ?? {});
  if (checked.success) return handlers[method](context, checked.data);
  const faults = checked.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${formatPath(["params", ...path])}: ${message}`);
  throw new NatterError(faults.join("\n"), { code: "bad_params" });
}

export function requireScope(caller: Caller, scopes: readonly Scope[], what: string): void {
  if (scopes.some((scope) => holds(caller, scope))) return;
  throw new NatterError(`${what} needs the scope ${scopes.join(" or ")}.`, { code: "missing_scope" });
}
