import { z } from "zod";
import type { ShownFile } from "./multipart.js";

export class DiscordRefusal extends Error {
  readonly status: number;
  readonly code: number;

  constructor(status: number, code: number, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export const FLAGS = { suppressEmbeds: 1 << 2, ephemeral: 1 << 6 };

const isUnique = (values: string[]) => new Set(values).size === values.length;
const upTo = (length: number) => z.string().min(1).max(length);

const button = z.strictObject({
  type: z.literal(2),
  style: z.int().min(1).max(4),
  label: upTo(80),
  custom_id: upTo(100),
});

const rows = z
  .array(z.strictObject({ type: z.literal(1), components: z.array(button).min(1).max(5) }))
  .max(5)
  .refine((all) => isUnique(all.flatMap(({ components }) => components.map(({ custom_id }) => custom_id))));

export const messageBody = z.strictObject({
  content: z.string().max(2000).trim().min(1),
  components: rows.default([]),
  flags: z.int().default(0),
  allowed_mentions: z
    .strictObject({
      parse: z.array(z.enum(["users", "roles", "everyone"])),
      users: z.array(z.string().regex(/^\d+$/)).max(100).optional(),
      replied_user: z.boolean().optional(),
    })
    .optional(),
});

export const newMessageBody = messageBody.extend({
  nonce: upTo(25).optional(),
  enforce_nonce: z.boolean().optional(),
  message_reference: z
    .strictObject({
      message_id: z.string().refine((id) => /^\d+$/.test(id) && BigInt(id) < 2n ** 63n),
      fail_if_not_exists: z.boolean().default(true),
    })
    .optional(),
});

export type MessageBody = z.output<typeof newMessageBody> & { files?: ShownFile[] };

const choices = z.array(z.strictObject({ name: upTo(100), value: upTo(100) })).max(25);
const named = { name: z.string().regex(/^[-_a-z\d]{1,32}$/), description: upTo(100) };

const LOCALES =
  "id da de en-GB en-US es-ES es-419 fr hr it lt hu nl no pl pt-BR ro fi sv-SE vi tr cs el bg ru uk hi th zh-CN ja zh-TW ko";

const option = z
  .strictObject({ ...named, type: z.literal(3), choices: choices.optional(), autocomplete: z.boolean().optional() })
  .refine((it) => !(it.choices && it.autocomplete));

export const commandList = z
  .array(
    z.strictObject({
      ...named,
      description_localizations: z.partialRecord(z.enum(LOCALES.split(" ")), upTo(100)).optional(),
      options: z.array(option).max(25).optional(),
      contexts: z.array(z.int().min(0).max(2)).optional(),
      integration_types: z.array(z.int().min(0).max(1)).optional(),
    }),
  )
  .max(100)
  .refine((all) => isUnique(all.map(({ name }) => name)));

export type Command = z.output<typeof commandList>[number];

export const callbackBody = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal(4), data: messageBody }),
  z.strictObject({ type: z.literal(5) }),
  z.strictObject({ type: z.literal(6) }),
  z.strictObject({ type: z.literal(8), data: z.strictObject({ choices }) }),
]);

export const historyQuery = z.strictObject({
  after: z.string().regex(/^\d+$/).optional(),
  before: z.string().regex(/^\d+$/).optional(),
  limit: z.coerce.number().min(1).max(100).default(50),
});

export function checked<Output>(schema: z.ZodType<Output>, body: unknown): Output {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new DiscordRefusal(400, 50035, `Invalid Form Body: ${z.prettifyError(result.error)}`);
}

/** A backslash changes how a mention shows, and not whether it notifies. */
export function pings({ content, allowed_mentions: allowed, message_reference: reply }: MessageBody): boolean {
  const patterns = { everyone: /@(everyone|here)/, roles: /<@&\d+>/, users: /<@!?\d+>/ };
  const parsed = allowed?.parse ?? (["everyone", "roles", "users"] as const);
  const isNamed = allowed?.users?.some((id) => content.includes(`<@${id}>`)) ?? false;
  return (
    isNamed ||
    parsed.some((kind) => patterns[kind].test(content)) ||
    Boolean(reply && (!allowed || allowed.replied_user))
  );
}

/** Counts requests in fixed windows, as Discord's buckets do. */
export class Buckets {
  readonly #windows = new Map<string, { used: number; endsAtMs: number }>();

  /** `remaining` is below zero for a request that is over the limit. */
  take(key: string, limit: number, spanMs: number): { remaining: number; resetAfterMs: number } {
    const nowMs = Date.now();
    const last = this.#windows.get(key);
    const window = last && last.endsAtMs > nowMs ? last : { used: 0, endsAtMs: nowMs + spanMs };
    this.#windows.set(key, window);
    window.used += 1;
    return { remaining: limit - window.used, resetAfterMs: window.endsAtMs - nowMs };
  }
}

export const threadBody = z.object({ name: z.string().min(1).max(100) });

export const directChatBody = z.object({ recipient_id: z.string().regex(/^\d{17,19}$/) });
