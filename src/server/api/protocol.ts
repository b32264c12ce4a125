import { z } from "zod";
import { MAX_ATTACHMENTS, MAX_MESSAGE_CHARS } from "../../core/channel/limits.js";
import { UNITS } from "../../core/provider/usage.js";
import type { FeedbackReport } from "../../state/feedback/report.js";
import type { Ban } from "../../state/moderation/bans.js";
import { MAIN_CHAT, WEB_CHAT_NAME } from "../../state/outbox/web-address.js";
import { type UsageReport, usageQuery } from "../../state/usage/report.js";
import { MAX_PAGE_LENGTH, MAX_TITLE_CHARS } from "./limits.js";
import type * as Shape from "./shapes.js";

export const PROTOCOL_VERSION = 1;

/** Any one of the scopes will do, and `operator.admin` always does. */
function method<Fields extends z.ZodRawShape>(scopes: readonly Shape.Scope[], fields: Fields) {
  const params = z.strictObject(fields);
  return {
    returns: <Result>(): { scopes: typeof scopes; params: typeof params; result?: Result } => ({ scopes, params }),
  };
}

const READ = ["operator.read"] as const;
const WRITE = ["operator.write"] as const;
const ADMIN = ["operator.admin"] as const;
const EITHER = [...READ, ...WRITE];

const word = z.string().min(1).max(1000);
const rating = z.enum(["up", "down"]);
const position = z.int().min(0);
const limit = z.int().min(1).max(MAX_PAGE_LENGTH).default(50);
const chat = z
  .string()
  .regex(WEB_CHAT_NAME, { error: "may hold only 1 to 80 letters, digits, dots, - and _" })
  .default(MAIN_CHAT);
const knownPerson = word.regex(/^[\w-]+:\S(.*\S)?$/, {
  error: 'must name the channel and the id, as in "telegram:123"',
});
const idempotencyKey = z.string().min(1).max(200);
const attachment = z.strictObject({ name: word.optional(), mediaType: word.optional(), data: z.base64() });
const jobFields = {
  at: z.string().optional(),
  every: z.string().optional(),
  cron: z.string().optional(),
  timeZone: z.string().optional(),
  to: z.string().optional(),
  account: z.string().optional(),
  thread: z
    .string()
    .regex(/^\S{1,200}$/)
    .optional(),
};

export const requestFrame = z.object({
  type: z.literal("req"),
  id: z.union([z.string().max(200), z.number()]),
  method: z.string().max(200),
  params: z.unknown().optional(),
});

export const connectParams = z.object({
  auth: z.object({ token: z.string() }),
  language: word.optional(),
  timeZone: word.optional(),
});

export interface Hello {
  protocol: number;
  /** Whose chats these are. Every admin is `owner`. */
  user: string;
  scopes: Shape.Scope[];
  /** The language that the bot will speak. */
  locale: string;
}

type Done = Record<string, never>;
type StoredJob = Pick<Shape.JobRow, "id" | "when" | "person" | "chat">;

export const METHODS = {
  "chat.send": method(WRITE, {
    chat,
    idempotencyKey,
    message: z.string().max(MAX_MESSAGE_CHARS, { error: `may hold ${MAX_MESSAGE_CHARS} characters at most` }),
    attachments: z.array(attachment).max(MAX_ATTACHMENTS).default([]),
  }).returns<Done>(),
  "chat.press": method(WRITE, { chat, idempotencyKey, command: word }).returns<Done>(),
  "chat.abort": method(WRITE, { chat }).returns<Done>(),
  "chat.wait": method(WRITE, { chat }).returns<Done>(),
  "chat.list": method(WRITE, { search: z.string().max(200).default(""), from: position.default(0), limit }).returns<{
    chats: Shape.ChatRow[];
    next?: number;
  }>(),
  "chat.rename": method(WRITE, { chat, title: z.string().trim().max(MAX_TITLE_CHARS) }).returns<Done>(),
  "chat.delete": method(WRITE, { chat }).returns<Done>(),
  "chat.history": method(WRITE, { chat, before: position.min(1).optional(), limit }).returns<{
    messages: Shape.ChatMessage[];
    hasMore: boolean;
    session: Shape.SessionRow;
  }>(),
  "chat.rate": method(WRITE, { chat, seq: position.min(1), rating: rating.nullable() }).returns<Done>(),
  "chat.file": method(WRITE, {
    chat,
    seq: position.min(1),
    index: position.default(0),
    offset: position.default(0),
  }).returns<{
    /** In base64. */
    data: string;
    /** The `offset` to go on from, unless this is the end. */
    next?: number;
  }>(),
  "chat.subscribe": method(WRITE, { chat, after: position }).returns<Done>(),
  "chat.unsubscribe": method(WRITE, { chat }).returns<Done>(),

  "sessions.list": method(READ, { search: z.string().max(200).default(""), from: position.default(0), limit }).returns<{
    sessions: Shape.SessionRow[];
    next?: number;
    defaults: Shape.SettingsView;
  }>(),
  "sessions.get": method(EITHER, { key: word }).returns<Shape.SessionRow>(),
  "sessions.transcript": method(READ, {
    key: word,
    before: position.optional(),
    limit,
    includeWithdrawn: z.boolean().default(false),
  }).returns<{ entries: Shape.TranscriptRow[]; next?: number }>(),
  "sessions.patch": method(WRITE, { key: word, overrides: z.record(word, word.nullable()) }).returns<{
    session: Shape.SessionRow;
    confirmation: string;
  }>(),
  "sessions.pause": method(ADMIN, { key: word, duration: word.optional() }).returns<Shape.SessionRow>(),
  "sessions.resume": method(ADMIN, { key: word }).returns<Shape.SessionRow>(),
  "sessions.reply": method(ADMIN, { key: word, message: z.string(), idempotencyKey }).returns<Done>(),
  "sessions.delete": method(ADMIN, { key: word }).returns<Done>(),

  "people.list": method(READ, {
    search: z.string().max(200).default(""),
    only: z.enum(["approved", "banned", "near_cap"]).optional(),
    from: position.default(0),
    limit,
  }).returns<{
    people: Shape.PersonRow[];
    next?: number;
  }>(),
  "people.get": method(READ, { person: knownPerson }).returns<Shape.PersonDetails>(),
  "people.export": method(ADMIN, { person: knownPerson, next: word.optional() }).returns<{
    /** A piece of a zip archive, in base64. */
    data: string;
    /** Pass it back for the next piece, unless this is the last. */
    next?: string;
  }>(),
  "people.erase": method(ADMIN, { person: knownPerson }).returns<{ hadData: boolean; review: Shape.ReviewItem[] }>(),

  "models.list": method(EITHER, {}).returns<{ models: Shape.ModelRow[] }>(),
  "menu.list": method(EITHER, { key: word.optional() }).returns<{ items: Shape.MenuRow[] }>(),
  status: method(READ, {}).returns<Shape.Status>(),
  "usage.cost": method(READ, {
    ...usageQuery.shape,
    largestFirst: z.enum(UNITS).optional(),
    withNames: z.boolean().default(true),
    from: position.default(0),
    limit: z.int().min(1).optional(),
  }).returns<UsageReport & { rowCount: number; names: Record<string, string> }>(),
  "usage.budgets": method(READ, {}).returns<{ budgets: Shape.BudgetRow[] }>(),

  "feedback.report": method(READ, {
    days: z.int().min(1).max(3660).default(30),
    rating: rating.optional(),
    limit: z.int().min(1).max(500).default(20),
  }).returns<FeedbackReport>(),

  "pairing.list": method(READ, { includeApproved: z.boolean().default(true) }).returns<{
    requests: (Shape.Person & { code: string; expiresAtMs: number })[];
    approved: (Shape.Person & { isOwner: boolean })[];
  }>(),
  "pairing.approve": method(ADMIN, { code: word, asOwner: z.boolean().default(false) }).returns<Shape.Person>(),
  "pairing.deny": method(ADMIN, { code: word }).returns<Shape.Person>(),
  "pairing.revoke": method(ADMIN, { person: word }).returns<Done>(),

  "bans.list": method(READ, {}).returns<{ bans: Ban[] }>(),
  "bans.add": method(ADMIN, { person: word, duration: word.optional(), where: word.optional() }).returns<Ban>(),
  "bans.remove": method(ADMIN, { person: word, where: word.optional() }).returns<Done>(),

  "undelivered.list": method(READ, { key: word.optional() }).returns<{ replies: Shape.UndeliveredRow[] }>(),
  "undelivered.dismiss": method(ADMIN, { id: word }).returns<Done>(),
  "undelivered.retry": method(ADMIN, { id: word }).returns<Done>(),

  "cron.list": method(READ, {}).returns<{ jobs: Shape.JobRow[] }>(),
  "cron.add": method(ADMIN, { prompt: z.string(), ...jobFields }).returns<StoredJob>(),
  "cron.edit": method(ADMIN, { id: word, prompt: z.string().optional(), ...jobFields }).returns<StoredJob>(),
  "cron.remove": method(ADMIN, { id: word }).returns<Done>(),
  "cron.run": method(ADMIN, { id: word }).returns<Shape.RunReport>(),

  "heartbeat.list": method(READ, { agent: word.optional() }).returns<{
    heartbeats: Shape.HeartbeatRow[];
    timeZone: string;
  }>(),
  "heartbeat.run": method(ADMIN, { agent: word.optional() }).returns<{
    runs: (Shape.RunReport & { agentId: string })[];
  }>(),

  "message.send": method(ADMIN, {
    to: word,
    account: word.optional(),
    thread: word.optional(),
    idempotencyKey: idempotencyKey.optional(),
    message: z.string().optional(),
    files: z.array(z.strictObject({ name: word, data: z.base64() })).default([]),
    trusted: z.boolean().optional(),
  }).returns<{ isNew: boolean }>(),

  "agent.run": method(ADMIN, {
    sessionId: word,
    message: z.string(),
    thinking: z.string().optional(),
    model: z.string().optional(),
  }).returns<Shape.TurnReport>(),
};

export type Method = keyof typeof METHODS;
/** These belong to a connection. The rest can also run on the store alone. */
export type ChatMethod = Extract<Method, `chat.${string}`>;
export type AdminMethod = Exclude<Method, ChatMethod>;

export type Params<M extends Method> = z.input<(typeof METHODS)[M]["params"]>;
export type Checked<M extends Method> = z.output<(typeof METHODS)[M]["params"]>;
export type Result<M extends Method> = NonNullable<(typeof METHODS)[M]["result"]>;

export interface Events {
  "chat.message": { chat: string; message: Shape.ChatMessage };
  "chat.preview": { chat: string; preview: Shape.ChatPreview | null };
  "chat.typing": { chat: string };
  /** `approvalId` is that of the request for approval that the chat is waiting on. */
  "chat.state": { chat: string; busy: boolean; approvalId?: string };
  "chat.rewound": { chat: string; seq: number };
  "sessions.changed": { session: Shape.SessionRow };
  tick: Done;
}

export interface Fault {
  code: string;
  message: string;
}

export type EventFrame = { [E in keyof Events]: { type: "event"; event: E; payload: Events[E] } }[keyof Events];

export type ResponseFrame<Payload = unknown> = { type: "res"; id: string | number | null } & (
  | { ok: true; payload: Payload }
  | { ok: false; error: Fault }
);
