import type { Agent } from "../../agent/agents/agents.js";
import { aimsAtChannel, type Heartbeat } from "../../agent/heartbeat.js";
import { readChecklist } from "../../agent/space/workspace-files.js";
import { type Account, type AccountName, senderIdOf } from "../../core/channel/account.js";
import { possibleKinds, TARGETS } from "../../core/channel/ids.js";
import { paramsFor } from "../../models/providers/attempt.js";
import { retentionOf } from "../../models/providers/profiles/cache.js";
import { heartbeatSpaceName, spaceName } from "../../state/files/paths.js";
import type { ScheduledRun, SkipReason, Tick } from "../../state/schedules/runs.js";
import type { Job } from "../../state/schedules/schedules.js";
import { isOwnersDirectChat, type MessageEntry } from "../../state/sessions/inbox.js";
import { HEARTBEAT, JOB } from "../../state/sessions/policy.js";
import { loadSession } from "../../state/sessions/session.js";
import type { Directory } from "../access/recipients.js";
import {
  accountsNamed,
  asMessage,
  chatOn,
  findOwner,
  inThread,
  knownChats,
  type Recipient,
  rightsOf,
} from "../access/recipients.js";
import { applyDirectives } from "../directives/apply.js";
import { parseDirectives } from "../directives/parse.js";
import { type Settings, settingsOf } from "../directives/settings.js";
import { findChat } from "../intake/named-chat.js";
import { routeMessage } from "../intake/routing.js";
import type { Parts, Snapshot } from "../services.js";
import { entryFor } from "../submit.js";
import { chooseHistory, DEFAULT_PROMPT, isActive, isWorthACall, nextOpeningMs } from "./heartbeat.js";

export type PlanParts = Snapshot & Pick<Parts, "store" | "registry" | "stateDir">;

const DEFAULT_ACK_MAX_CHARS = 300;
/** Stands in for a person where a beat is aimed at a chat that is not an owner's. */
const NOBODY = "heartbeat";

export interface Occasion {
  tick: Tick;
  intervalMs: number | undefined;
  /** Whether an operator asked for this run. */
  isExtra: boolean;
}

export type Plan =
  | { kind: "run"; session: string; entry: MessageEntry; waitsIfBusy: boolean }
  /** `untilMs` takes the place of the schedule's next regular time. */
  | { kind: "skip"; reason: SkipReason; untilMs?: number };

export async function planJob(parts: PlanParts, job: Job, account: Account, occasion: Occasion): Promise<Plan> {
  const recipient = await recipientOf(parts, job, account);
  if (!recipient) return { kind: "skip", reason: "no_target" };
  const { replyTo, locale } = recipient;
  const rights = await rightsOf(parts, recipient);
  if (!rights) return { kind: "skip", reason: "no_access" };

  const {
    agent,
    peerKey,
    session: key,
  } = routeMessage(parts, account, asMessage({ ...recipient, sender: { ...recipient.sender, roles: rights.roles } }));
  const session = await loadSession(parts.store, key);
  const own = settingsOf(parts, {
    agentId: agent.id,
    channelId: account.channelId,
    overrides: session.overrides,
    replyTo,
  });
  const { text, settings } = rights.isAuthorized
    ? readPrompt(parts, job.prompt, own)
    : { text: job.prompt, settings: own };

  const { tick, intervalMs } = occasion;
  const entry = entryFor(recipient, session, settings, {
    text: text ?? job.prompt,
    acceptedAtMs: parts.store.now(),
    isOwner: rights.isOwner,
    isAuthorized: rights.isAuthorized,
    isStranger: rights.isStranger,
    groupBudget: rights.groupBudget,
    space: rights.inWorkspace ? null : spaceName(peerKey),
    policy: { ...JOB, result: { to: "schedule", run: { ...tick, intervalMs, tell: { to: replyTo, locale } } } },
  });
  return {
    kind: "run",
    session: key,
    entry: { ...entry, timeZone: job.timeZone, roles: rights.roles },
    waitsIfBusy: true,
  };
}

/** Whose job it is, and where it posts. `undefined` if that can be no chat. */
async function recipientOf(parts: Directory, job: Job, account: Account): Promise<Recipient | undefined> {
  const { person, replyTo, locale, isNamedByOperator } = job;
  // Version 0.2.0 stored any id that it did not know as a group's, and the job as an owner's.
  if (isNamedByOperator) {
    const { id } = replyTo.conversation;
    const kinds = possibleKinds(account.channel, id, TARGETS);
    if (kinds.length === 0) return undefined;
    if (kinds.every((kind) => kind === "person")) return chatOn(parts, account, { id, kind: "direct" });
  }

  // Where the channel itself vouches for an owner, as the web chat does, only their messages show it.
  const vouched = (await knownChats({ ...parts, accounts: [account] })).find((chat) => chat.person === person);
  const sender = { id: senderIdOf(account.channelId, person), name: job.senderName, isOwner: vouched?.sender.isOwner };
  return { account, person, sender, replyTo, locale, isNamedByOperator };
}

export async function planBeat(
  parts: PlanParts,
  agent: Agent,
  heartbeat: Heartbeat,
  occasion: Occasion,
): Promise<Plan> {
  const { tick, intervalMs, isExtra } = occasion;
  const nowMs = parts.store.now();
  if (!isExtra && !isActive(heartbeat, nowMs, parts.timeZone)) {
    return { kind: "skip", reason: "inactive_hours", untilMs: nextOpeningMs(heartbeat, nowMs, parts.timeZone) };
  }

  const recipient = await findTarget(parts, heartbeat);
  if (!recipient) return { kind: "skip", reason: "no_target" };
  const { isOwner = false, inWorkspace = false } = (await rightsOf(parts, recipient)) ?? {};
  const isOwners = isOwnersDirectChat({ isOwner }, recipient.replyTo.conversation);

  // The agent that beats has its own session with them, whichever agent their messages are bound to.
  const unbound = { config: { ...parts.config, bindings: [] }, agents: { ...parts.agents, default: agent } };
  const session = await loadSession(
    parts.store,
    routeMessage(unbound, recipient.account, asMessage(recipient)).session,
  );
  const overrides = isOwners ? session.overrides : {};
  const own = settingsOf(parts, {
    agentId: agent.id,
    channelId: recipient.account.channelId,
    overrides,
    replyTo: recipient.replyTo,
  });
  const chosen = heartbeat.model ? own.with({ model: heartbeat.model }) : own;
  const { text = DEFAULT_PROMPT, settings } = readPrompt(parts, heartbeat.prompt ?? DEFAULT_PROMPT, chosen);

  // What the workspace files say about the owner is not for other people, unless the operator says that it is.
  const lightContext = heartbeat.lightContext ?? !isOwners;
  const retention = retentionOf({ model: settings.scope.model, params: paramsFor(settings.scope) });
  const history = chooseHistory({
    isIsolated: heartbeat.isolatedSession === true || !isOwners,
    sharesPrefix: !lightContext && settings.scope.model === own.scope.model,
    intervalMs,
    retention,
  });
  const keepsCacheWarm = history === "whole" && retention === "long";
  const checklist = readChecklist(agent.workspace, parts.stateDir);
  if (!isWorthACall({ heartbeat, checklist, keepsCacheWarm })) return { kind: "skip", reason: "no_checklist" };

  const owner = isOwners ? recipient : await findOwner(parts, { target: "owner" });
  const isRegular = !heartbeat.cron && !isExtra;
  const beat: ScheduledRun["beat"] = {
    ackMaxChars: heartbeat.ackMaxChars ?? DEFAULT_ACK_MAX_CHARS,
    delivers: heartbeat.target !== "none",
    includeReasoning: heartbeat.includeReasoning ?? false,
    dropsRepeats: isRegular,
  };
  const run = { ...tick, intervalMs, beat, tell: owner && { to: owner.replyTo, locale: owner.locale } };
  const entry = entryFor(isOwners ? recipient : { ...recipient, person: NOBODY }, session, settings, {
    text,
    acceptedAtMs: nowMs,
    isOwner: isOwners,
    // Not the chat's own space either, where its readers could leave instructions for the beat.
    space: inWorkspace || !lightContext ? null : heartbeatSpaceName(session.key),
    policy: { ...HEARTBEAT, history, files: lightContext ? "checklist" : "all", result: { to: "schedule", run } },
  });
  return { kind: "run", session: session.key, entry, waitsIfBusy: !isRegular };
}

async function findTarget(parts: Directory, heartbeat: Heartbeat): Promise<Recipient | undefined> {
  if (!aimsAtChannel(heartbeat)) return findOwner(parts, heartbeat);
  const account = accountFor(parts.accounts, heartbeat);
  if (!account || !heartbeat.to) return undefined;
  // A beat has nobody's rights, so it may go to a chat about which nothing is known.
  const id = senderIdOf(account.channelId, heartbeat.to);
  const chat = (await findChat(parts, account, heartbeat.to)) ?? chatOn(parts, account, { id, kind: "group" });
  return heartbeat.thread === undefined ? chat : inThread(chat, heartbeat.thread);
}

export function accountFor<Named extends AccountName>(
  accounts: readonly Named[],
  heartbeat: Heartbeat,
): Named | undefined {
  const named = accountsNamed(accounts, heartbeat.accountId);
  return named.find(({ channelId }) => !aimsAtChannel(heartbeat) || channelId === heartbeat.target);
}

/** Directives in a prompt hold for that run alone. There is no `text` if the prompt holds nothing else. */
export function readPrompt(
  { registry }: Pick<Parts, "registry">,
  prompt: string,
  settings: Settings,
): { text?: string; settings: Settings; refusal?: string } {
  const parsed = parseDirectives(prompt, { find: (name) => registry.findDirective(name), scope: settings.scope });
  const applied = applyDirectives(parsed.uses, settings, registry.catalog.texts("en"));
  const text = parsed.kind === "inline" ? parsed.text : undefined;
  // The session may have moved to a model that lacks the level. The run matters more than the level does.
  if (applied.refusal !== undefined) return { text, settings, refusal: applied.refusal };
  return { text, settings: settings.with(applied.edits) };
}
