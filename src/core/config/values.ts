import { z } from "zod";
import { readDuration } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { normalizeThinkingLevel, THINKING_LEVELS } from "../provider/thinking.js";

// The kinds of value that configuration is made of. Each accepts its own output, so a checked config checks again.

export const text = z.string().trim().min(1, { error: "is empty." });

export const count = z.int().positive();

/** A time limit of up to a day. */
export const seconds = z.number().positive().max(86_400);

export const httpUrl = text
  .refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), {
    error: "must be an http:// or https:// URL.",
  })
  .overwrite((value) => value.replace(/\/+$/, ""));

/** Keys and tokens travel in HTTP headers and URLs, where a stray character fails with no hint of the cause. */
export const credential = text.regex(/^[ -~]*$/, { error: "holds a character that no key has. Paste it again." });

/** A platform's id for a person or a chat, written as a number or a string. */
export const platformId = z
  .union([z.string(), z.number()], { error: "must be an id, written as a number or a string." })
  .refine((id) => typeof id === "string" || Number.isSafeInteger(id), {
    error: "is too large for a JSON number, which would round it. Put the id in quotes.",
  })
  .transform((id) => String(id).trim())
  .refine((id) => id !== "" && !/(^|:)@/.test(id), {
    error: "must be the platform's id, not a name, which anyone can take. /whoami tells a person their id.",
  });

/** One of a few words, in any letter case. YAML 1.1 tools turn `on` and `off` into booleans, so those count too. */
export function choice<const Value extends string>(values: readonly [Value, ...Value[]], aliases = {}) {
  const spellings = new Map<string, unknown>(Object.entries({ true: "on", false: "off", ...aliases }));
  const respell = (word: unknown) => spellings.get(String(word)) ?? word;

  return z.preprocess((value) => {
    const word = typeof value === "string" ? value.trim().toLowerCase() : value;
    return values.find((known) => known === respell(word) || known === respell(respell(word))) ?? value;
  }, z.enum(values));
}

export const thinkingLevel = z.preprocess(
  (value) => (typeof value === "string" && normalizeThinkingLevel(value)) || value,
  choice(THINKING_LEVELS, { on: "low" }),
);

export const timeZone = text.refine(
  (name) => {
    try {
      return Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
    } catch {
      return false;
    }
  },
  { error: 'is not a time zone. Use a name such as "Europe/Berlin" or "UTC".' },
);

/** Accepts what the reader accepts, and otherwise gives the reader's own reason. */
export function readableBy<Value>(read: (value: Value) => unknown) {
  return (value: Value, context: z.RefinementCtx) => {
    try {
      read(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
    }
  };
}

export const duration = z
  .union([z.string(), z.number()], { error: "must be a length of time, such as 30m." })
  .superRefine(readableBy(readDuration));

/** A name that the operator chooses, and that may become part of a key or a path. */
export const plainName = text.regex(/^[\w-]+$/, { error: "may hold only letters, digits, - and _." });

/**
 * A key that may be left out, with what editors and the reference page say of it. `defaultsTo` words the default that
 * code gives it. This is `.optional().meta()`, without the copy of the schema that `meta` makes at every start.
 */
export function optional<Schema extends z.ZodType>(schema: Schema, description: string, defaultsTo?: string) {
  const key = schema.optional();
  z.globalRegistry.add(key, { description, defaultsTo });
  return key;
}

/** A group of settings that may be left out, and that allows no unknown key. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  // A YAML heading with everything under it commented out reads as null.
  return z.preprocess((value) => value ?? {}, z.strictObject(shape));
}

/** The checked values of a set of keys. */
export type ValuesOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
