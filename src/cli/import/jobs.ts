import type { ChannelType } from "../../core/channel/channel-type.js";
import { objectOr } from "../../core/config/tree.js";
import { normalizeThinkingLevel } from "../../core/provider/thinking.js";
import type { Params } from "../../server/api/protocol.js";
import { readChat } from "./ids.js";
import { type Section, wordsIn } from "./notes.js";

type NewJob = Params<"cron.add">;
type Refusal = { refusal: string };
export type ConvertedJob = Refusal | { refusal?: undefined; request: NewJob; changes: string[] };

interface Bot {
  types: readonly ChannelType[];
  hasModel(name: string): boolean;
  hasSeveralAgents: boolean;
}

/** As in `agent:main:telegram:group:-100123`, which may have an account after the channel. */
const CHAT_SESSION = /^agent:[^:]+:(?:([^:]+):(?:([^:]+):)?)?(?:direct|dm|group|channel):(.+)$/;

/** OpenClaw keeps its heartbeats and its upkeep of skills among the jobs. Nobody asked for those. */
export function isUpkeep({ payload, declarationKey }: Section): boolean {
  return objectOr(payload).kind === "heartbeat" || String(declarationKey).startsWith("skill-collection-review");
}

export function convertJob(job: Section, bot: Bot): ConvertedJob {
  const payload = objectOr(job.payload);
  const refusal = whyLeftOut(job, payload);
  if (refusal) return { refusal };
  const timing = timingOf(objectOr(job.schedule));
  if ("refusal" in timing) return timing;
  const chat = chatOf(job, bot.types);
  if ("refusal" in chat) return chat;

  const model = typeof payload.model === "string" && bot.hasModel(payload.model) && payload.model;
  const level = normalizeThinkingLevel(String(payload.thinking));
  const prompt = [model && `/model ${model}`, level && `/think ${level}`, payload.message ?? payload.text];
  const changes = [
    payload.model && !model && `it runs on the chat's model, as ${payload.model} is not configured.`,
    job.agentId && bot.hasSeveralAgents && "it is run by the agent that answers in its chat.",
    timing.every && "its interval counts from now.",
    job.pacing && "it keeps to its schedule, as a job in Natter cannot pace itself.",
    (payload.timeoutSeconds ?? payload.fallbacks) && "it has its agent's time limit and fallbacks.",
  ];
  return {
    request: { prompt: prompt.filter(Boolean).join(" "), ...timing, ...chat },
    changes: changes.filter((change) => typeof change === "string" && change !== "").map(String),
  };
}

function whyLeftOut({ enabled, trigger, delivery }: Section, payload: Section): string | undefined {
  const { mode = payload.deliver === false ? "none" : "announce" } = objectOr(delivery);
  const limitsTools = payload.toolsAllow && !payload.toolsAllowIsDefault && !wordsIn(payload.toolsAllow).includes("*");

  if (enabled === false) return "it was turned off.";
  if (typeof (payload.message ?? payload.text) !== "string")
    return "Natter's jobs run a prompt, and this one has none.";
  if (trigger) return "a script decided when it ran.";
  if (limitsTools) return "it was limited to some tools, and a job in Natter has those of its chat.";
  // An event for the main session is answered there, whatever its delivery says.
  if (mode !== "announce" && payload.kind !== "systemEvent") return "it posted in no chat, and Natter's jobs do.";
  return undefined;
}

function timingOf({
  at,
  atMs,
  everyMs,
  expr,
  tz,
}: Section): Pick<NewJob, "at" | "every" | "cron" | "timeZone"> | Refusal {
  if (typeof everyMs === "number") return { every: `${everyMs / 1000}s` };
  // OpenClaw reads cron text in the host's zone, and a time with no offset in UTC.
  if (typeof expr === "string") return { cron: expr, timeZone: String(tz ?? hostZone()) };
  const moment = typeof atMs === "number" ? new Date(atMs).toJSON() : at;
  if (typeof moment === "string") return { at: moment.replace(/\.\d+/, ""), timeZone: "UTC" };
  return { refusal: "Natter's jobs run at a time, at an interval or by cron text." };
}

const hostZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** A job that names no chat posts in the one that it was made in, or else goes to the owner. */
function chatOf(job: Section, types: readonly ChannelType[]): Pick<NewJob, "to" | "account" | "thread"> | Refusal {
  // Early releases kept the delivery in the payload.
  const aim = { ...objectOr(job.payload), ...objectOr(job.delivery) };
  const session =
    job.sessionKey ?? objectOr(job.owner).sessionKey ?? String(job.sessionTarget).replace(/^session:/, "");
  const [, madeOn, madeOnAccount, madeIn] = CHAT_SESSION.exec(String(session)) ?? [];

  const written = aim.to || madeIn;
  const named = [aim.channel, /^(\w+):/.exec(String(written))?.[1]].filter((name) => name && name !== "last");
  const channel = named.find((name) => name === aim.channel || types.some(({ id }) => id === name)) ?? madeOn;
  const type = types.find(({ id }) => id === channel);
  if (channel && !type) return { refusal: `it posted on ${channel}, which is not carried over.` };
  if (!written) return {};
  if (!type) return { refusal: `nothing says which channel ${written} is on.` };

  const { id, thread } = readChat(type, written);
  const [account, threadId] = [aim.accountId ?? madeOnAccount, aim.threadId ?? thread];
  return {
    // A session's key holds a Slack id in small letters.
    to: `${type.id}:${aim.to ? id : id.toUpperCase()}`,
    ...(account !== undefined && { account: String(account) }),
    ...(threadId !== undefined && { thread: String(threadId) }),
  };
}
