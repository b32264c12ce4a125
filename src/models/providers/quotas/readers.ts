import { z } from "zod";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import type { Quota, QuotaContext, QuotaWindow } from "../../../core/provider/quota.js";

const amount = z.number().nonnegative();
const percent = amount.max(100);
const isoTime = z.iso.datetime({ offset: true }).transform(Date.parse);
/** A reset time that cannot be read is left out, and the window is still shown. */
const resetTime = (ms: z.ZodType<number>) => ms.optional().catch(undefined);
const epochMs = resetTime(z.number());

/** A plan can be overdrawn, which leaves nothing and not less. */
const leftAfter = (percentUsed: number) => Math.max(0, 100 - percentUsed);
const percentUsed = amount.max(1000);

/** An answer with none of the expected windows has changed its shape, and must not pass for an unlimited plan. */
const atLeastOne = (windows: QuotaWindow[]): Quota => {
  z.array(z.unknown()).min(1).parse(windows);
  return { windows };
};

/** Some endpoints refuse with HTTP 200. Their words are not quoted, as they may hold the key. */
const refusedWith = (code: number) => new Error(`refused, with the provider's code ${code}`);

function span(ms: number): string {
  const [unit, unitMs] =
    ms % DAY_MS === 0 ? ["day", DAY_MS] : ms % HOUR_MS === 0 ? ["hour", HOUR_MS] : ["minute", MINUTE_MS];
  return new Intl.NumberFormat("en", { style: "unit", unit, unitDisplay: "long" }).format(Math.round(ms / unitMs));
}

const CLAUDE_WINDOWS = {
  five_hour: "5 hours",
  seven_day: "7 days",
  seven_day_opus: "7 days, Opus",
  seven_day_sonnet: "7 days, Sonnet",
};

export async function readClaude({ request }: QuotaContext): Promise<Quota> {
  const window = z.object({ utilization: percentUsed.nullable(), resets_at: resetTime(isoTime) }).nullish();
  const answer = z.looseObject({}).parse(await request({ headers: { "anthropic-beta": "oauth-2025-04-20" } }));
  return atLeastOne(
    Object.entries(CLAUDE_WINDOWS).flatMap(([key, label]) => {
      const { utilization, resets_at: resetsAtMs } = window.parse(answer[key]) ?? {};
      return typeof utilization === "number" ? [{ label, percentLeft: leftAfter(utilization), resetsAtMs }] : [];
    }),
  );
}

export async function readChatGpt({ request, credential, accountId }: QuotaContext): Promise<Quota> {
  const window = z
    .object({
      used_percent: percentUsed,
      limit_window_seconds: z.number().positive(),
      reset_at: resetTime(z.number().transform((seconds) => seconds * SECOND_MS)),
    })
    .nullish();
  const account = accountId ?? accountOf(credential);
  const { rate_limit: limit } = z
    .object({ rate_limit: z.object({ primary_window: window, secondary_window: window }).nullable() })
    .parse(await request({ headers: account ? { "chatgpt-account-id": account } : {} }));
  if (!limit) return { windows: [] };

  return atLeastOne(
    [limit.primary_window, limit.secondary_window]
      .flatMap((found) => found ?? [])
      .map(({ used_percent, limit_window_seconds, reset_at }) => ({
        label: span(limit_window_seconds * SECOND_MS),
        percentLeft: leftAfter(used_percent),
        resetsAtMs: reset_at,
      })),
  );
}

/** A ChatGPT token is a JWT that names its account. */
function accountOf(token: string): string | undefined {
  const claims = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
  return /"chatgpt_account_id"\s*:\s*"([\w-]+)"/.exec(claims)?.[1];
}

const copilotResetDate = resetTime(z.iso.date().transform(Date.parse));

/** The free plan may have counts in place of snapshots. `limited_user_quotas` is what is left. */
const copilotFree = z.object({
  quota_snapshots: z.null().optional(),
  limited_user_quotas: z.object({ chat: amount }),
  monthly_quotas: z.object({ chat: z.number().positive() }),
  limited_user_reset_date: copilotResetDate,
});

export async function readCopilot({ request, credential }: QuotaContext): Promise<Quota> {
  const answer = await request({ headers: { authorization: `token ${credential}` } });
  const free = copilotFree.safeParse(answer).data;
  if (free) {
    const percentLeft = (100 * free.limited_user_quotas.chat) / free.monthly_quotas.chat;
    return { windows: [{ label: "Chat", percentLeft, resetsAtMs: free.limited_user_reset_date }] };
  }

  const snapshot = z.object({ percent_remaining: z.number().max(100), unlimited: z.boolean().optional() }).nullish();
  const { quota_snapshots: snapshots, quota_reset_date: resetsAtMs } = z
    .object({
      quota_snapshots: z.object({ premium_interactions: snapshot, chat: snapshot }),
      quota_reset_date: copilotResetDate,
    })
    .parse(answer);

  return atLeastOne(
    Object.entries({ "Premium requests": snapshots.premium_interactions, Chat: snapshots.chat }).flatMap(
      ([label, found]) => {
        if (!found) return [];
        if (found.unlimited) return [{ label: `${label} (unlimited)`, percentLeft: 100 }];
        return [{ label, percentLeft: Math.max(0, found.percent_remaining), resetsAtMs }];
      },
    ),
  );
}

export async function readGeminiCli({ request, accountId }: QuotaContext): Promise<Quota> {
  const bucket = z.object({
    modelId: z.string(),
    remainingFraction: amount.max(1).optional(),
    resetTime: resetTime(isoTime),
  });
  const { buckets } = z.object({ buckets: z.array(bucket) }).parse(await request({ body: { project: accountId } }));
  return atLeastOne(
    buckets.flatMap(({ modelId: label, remainingFraction, resetTime: resetsAtMs }) =>
      remainingFraction === undefined ? [] : [{ label, percentLeft: 100 * remainingFraction, resetsAtMs }],
    ),
  );
}

export async function readDeepSeek({ request }: QuotaContext): Promise<Quota> {
  const balance = z.object({ currency: z.string(), total_balance: z.string().regex(/^-?\d+(\.\d+)?$/) });
  const { balance_infos } = z.object({ balance_infos: z.array(balance) }).parse(await request());
  return {
    windows: [],
    balances: balance_infos.map(({ currency, total_balance }) => ({ currency, amount: total_balance })),
  };
}

const ZAI_UNIT_MS: Record<number, number> = { 1: DAY_MS, 3: HOUR_MS, 5: MINUTE_MS, 6: 7 * DAY_MS };
const ZAI_LIMITS = new Map([
  ["TOKENS_LIMIT", "Tokens"],
  ["CREDIT_LIMIT", "Credits"],
  ["TIME_LIMIT", "Tools"],
]);

export async function readZai({ request }: QuotaContext): Promise<Quota> {
  const limit = z.object({
    type: z.string(),
    percentage: percentUsed,
    number: amount.nullish(),
    unit: z.number().nullish(),
    nextResetTime: resetTime(z.union([z.number(), isoTime])),
  });
  const answer = await request();
  const refusal = z.object({ success: z.literal(false), code: z.number() }).safeParse(answer).data;
  if (refusal) throw refusedWith(refusal.code);
  const { data } = z.object({ data: z.object({ limits: z.array(limit) }) }).parse(answer);

  return {
    windows: data.limits.map(({ type, percentage, number, unit, nextResetTime }) => {
      const name = ZAI_LIMITS.get(type) ?? type;
      // The allowance for tools is monthly, though it comes in the unit for minutes.
      const spanMs = type === "TIME_LIMIT" && unit === 5 ? 0 : (number ?? 0) * (ZAI_UNIT_MS[unit ?? 0] ?? 0);
      return {
        label: spanMs ? `${name}, ${span(spanMs)}` : name,
        percentLeft: leftAfter(percentage),
        resetsAtMs: nextResetTime,
      };
    }),
  };
}

const miniMaxPlan = z.object({
  model_name: z.string().default("Plan"),
  // In spite of its name, what is left.
  usage_percent: percent.nullish(),
  current_interval_remaining_percent: percent.nullish(),
  current_interval_total_count: amount.nullish(),
  current_interval_usage_count: amount.nullish(),
  current_interval_status: z.number().nullish(),
  end_time: epochMs,
  current_weekly_remaining_percent: percent.nullish(),
  current_weekly_total_count: amount.nullish(),
  current_weekly_usage_count: amount.nullish(),
  current_weekly_status: z.number().nullish(),
  weekly_end_time: epochMs,
});

const MINIMAX_NO_LIMIT = 3;

export async function readMiniMax({ request }: QuotaContext): Promise<Quota> {
  const answer = await request();
  const code = z.object({ base_resp: z.object({ status_code: z.number() }) }).safeParse(answer).data
    ?.base_resp.status_code;
  if (code) throw refusedWith(code);

  const { model_remains } = z.object({ model_remains: z.array(miniMaxPlan) }).parse(answer);
  return atLeastOne(model_remains.filter(isInMiniMaxPlan).flatMap(miniMaxWindows));
}

/** A model outside the plan is listed too, as having no limit and no allowance. */
function isInMiniMaxPlan(row: z.output<typeof miniMaxPlan>): boolean {
  const hasNoLimit = row.current_interval_status === MINIMAX_NO_LIMIT && row.current_weekly_status === MINIMAX_NO_LIMIT;
  return !hasNoLimit || Boolean(row.current_interval_total_count || row.current_weekly_total_count);
}

function miniMaxWindows(row: z.output<typeof miniMaxPlan>): QuotaWindow[] {
  // A `usage_count` is what is left in older answers, and may be what is used in those that also give a percentage.
  const leftOf = (period: "interval" | "weekly") => {
    const [left, total] = [row[`current_${period}_usage_count`], row[`current_${period}_total_count`]];
    const counted = total && typeof left === "number" ? (100 * left) / total : undefined;
    return row[`current_${period}_remaining_percent`] ?? counted;
  };
  const window = (label: string, percentLeft: number | null | undefined, resetsAtMs?: number) =>
    typeof percentLeft === "number" ? [{ label, percentLeft, resetsAtMs }] : [];

  const weekly =
    row.current_weekly_status === MINIMAX_NO_LIMIT
      ? window(`${row.model_name}, 7 days (unlimited)`, 100)
      : window(`${row.model_name}, 7 days`, leftOf("weekly"), row.weekly_end_time);
  return [...window(row.model_name, leftOf("interval") ?? row.usage_percent, row.end_time), ...weekly];
}

export async function readClawRouter({ request }: QuotaContext): Promise<Quota> {
  const set = z.object({ configured: z.literal(true), limitMicros: amount, spentMicros: amount });
  const { budget } = z
    .object({ budget: z.union([set, z.object({ configured: z.literal(false) })]) })
    .parse(await request());
  if (!budget.configured) return { windows: [] };

  const used = budget.limitMicros === 0 ? 100 : (100 * budget.spentMicros) / budget.limitMicros;
  return { windows: [{ label: "Monthly budget", percentLeft: leftAfter(used) }] };
}
