import type { Account } from "../../core/channel/account.js";
import type { InboundMessage } from "../../core/channel/messages.js";
import { moveCursor } from "../../state/channels/cursors.js";
import type { BotEvent } from "../../state/events.js";
import { joinThread, markSeen, markSeenById } from "../../state/intake/marks.js";
import { noteOwnerChat } from "../../state/intake/owner-chats.js";
import { echoToChatLog, hasChatLog } from "../../state/outbox/chat-log.js";
import { addToOutbox, dropUnsentBubbles, notice } from "../../state/outbox/outbox.js";
import { saveTimeZone } from "../../state/pairing/pairing.js";
import { newErasure, putErasure } from "../../state/people/erasures.js";
import { noteChat, sessionChatAt } from "../../state/people/people.js";
import { storeAnswer } from "../../state/sessions/approval.js";
import { hasMessage, type Origin } from "../../state/sessions/inbox.js";
import { CHAT, WEB_CHAT } from "../../state/sessions/policy.js";
import {
  type Cancellations,
  countCancellation,
  editOverrides,
  markRevised,
  noteParent,
  seedOverrides,
  touchSession,
} from "../../state/sessions/session.js";
import type { Change, Guard } from "../../storage/backend.js";
import type { AdmittedMessage, Outcome } from "../commands/command.js";
import { queue as queueMode } from "../directives/builtin.js";
import type { Settings } from "../directives/settings.js";
import type { Parts } from "../services.js";
import { submit } from "../submit.js";
import { noteNames } from "./names.js";

interface Arrival {
  account: Account;
  request: AdmittedMessage;
  locale: string;
  cursors: readonly InboundMessage[];
  /** Whether newer messages are already in its session. */
  late: boolean;
  /** The id of the message that this one is a further part of. */
  follows?: string;
  /** Stored along with the message, and so not for a duplicate. */
  marks: readonly Change[];
  /** If one of these fails, the message is dropped as a duplicate is. */
  guards: readonly Guard[];
}

/** Stores a message's whole outcome in one commit and sets the rest going. Resolves with `false` for a duplicate. */
export async function accept(
  services: Pick<Parts, "store" | "queue" | "broadcast">,
  arrival: Arrival,
  outcome: Outcome,
): Promise<boolean> {
  const { account, request, cursors, marks, follows } = arrival;
  const { reply, buttons, edits = {}, work = [], inlineEdits = {}, stop, answer } = outcome;
  const { message, session } = request;
  const { conversation } = message;
  const settings = request.settings.with(inlineEdits);

  const counter = counterToRaise(arrival, outcome, settings);
  const cancellations: Cancellations = { stops: session.stops, interrupts: session.interrupts };
  if (counter) cancellations[counter] += 1;
  const origin = originOf(arrival, settings, cancellations);
  const { acceptedAtMs } = origin;

  const replies = reply ? [{ ...notice(reply), buttons, causeId: message.id }] : [];
  const seen = markSeen(account.key, message);
  const answered = answer && storeAnswer(answer);
  const guards = [seen.guard, ...arrival.guards, ...(answered?.guards ?? [])];
  const changes: Change[] = [
    seen.change,
    ...noteParent(session, conversation.parentId),
    ...markSeenById(account.key, message),
    ...(work.some(({ kind }) => kind === "edit") ? [markRevised(session.key, acceptedAtMs)] : []),
    ...touchSession(session.key, acceptedAtMs),
    ...(await noteNames(services.store, request, acceptedAtMs)),
    ...(work.length === 0 ? [noteChat(request.person, sessionChatAt(session.key, origin.replyTo))] : []),
    ...(outcome.erasesSender
      ? putErasure(newErasure({ person: request.person }, { to: origin.replyTo, locale: origin.locale }))
      : []),
    ...seedOverrides(session),
    ...joinThread(session.key, conversation, work),
    ...noteOwnerChat(message.sender, origin),
    ...editOverrides(session.key, edits),
    ...(outcome.timeZone === undefined ? [] : [saveTimeZone(request.person, outcome.timeZone)]),
    ...(counter ? [countCancellation(session.key, counter)] : []),
    ...(answered?.changes ?? []),
    ...echoToChatLog(origin.replyTo, message, acceptedAtMs),
    ...addToOutbox(origin.replyTo, replies, acceptedAtMs, request.person),
    ...(stop ? [dropUnsentBubbles(origin.replyTo, acceptedAtMs)] : []),
    ...marks,
    ...(outcome.changes ?? []),
    ...cursors.flatMap((at) => moveCursor(account.key, at, acceptedAtMs)),
  ];
  const entries = work.map((item) => ({
    ...item,
    ...origin,
    ...(item.kind === "message" && { follows, cut: message.cut }),
  }));

  function announce(isNew: boolean): BotEvent[] {
    const events: BotEvent[] = [];
    if (isNew && counter) events.push({ type: "cancel", session: session.key, cancellations });
    if (isNew && (follows || message.bundleId)) events.push({ type: "continued", session: session.key });
    const showsInSession = Object.keys(edits).length > 0 || (origin.policy.isWatched && entries.length === 0);
    if (showsInSession) events.push({ type: "session", session: session.key });
    // Also for a duplicate: the first delivery may have been stored by a process that died before it got this far.
    if (outcome.erasesSender) events.push({ type: "erasure" });
    if (reply) events.push({ type: "outbox", to: origin.replyTo });
    return events;
  }

  const { isNew } = await submit(services, { session: session.key, entries, guards, changes, announce });
  // These add no entry, but the one at the head of the inbox may be waiting for them.
  if (entries.length === 0 && (counter || answer)) await services.queue.wake(answer?.session ?? session.key);
  return isNew;
}

/** How a message cancels those before it, if it does. */
function counterToRaise(
  { request: { rights, message }, late, follows }: Arrival,
  { stop, interrupt, work }: Outcome,
  settings: Settings,
): keyof Cancellations | undefined {
  if (stop) return "stops";
  if (interrupt) return "interrupts";

  // Whoever may not /stop may not interrupt, and the parts of one act must not interrupt each other.
  const isPart = message.bundleId !== undefined || follows !== undefined;
  const mayInterrupt = (rights.isAuthorized || message.conversation.kind === "direct") && !isPart && !late;
  return mayInterrupt && hasMessage(work) && settings.get(queueMode) === "interrupt" ? "interrupts" : undefined;
}

function originOf({ account, request, locale }: Arrival, settings: Settings, cancellations: Cancellations): Origin {
  const { message, person, rights, session, space } = request;
  const { conversation } = message;
  const { preview, drafts } = account.channel;
  const replyTo = { account: account.key, conversation };
  const policy = hasChatLog(replyTo) ? WEB_CHAT : CHAT;
  return {
    ...cancellations,
    acceptedAtMs: request.parts.store.now(),
    agentId: settings.scope.agent.id,
    channelId: account.channelId,
    replyTo,
    messageId: message.id,
    person,
    senderName: message.sender.name,
    timeZone: request.timeZone,
    chat: message.chat,
    isOwner: rights.isOwner,
    isVouched: message.sender.isOwner,
    isAuthorized: rights.isAuthorized,
    isStranger: rights.isStranger,
    groupBudget: rights.groupBudget,
    roles: rights.roles,
    space,
    locale,
    canPreview: account.streams && Boolean(preview?.isAvailable(conversation) || drafts),
    overheard: conversation.kind === "direct" || message.addressed || message.native ? undefined : true,
    overrides: settings.overrides,
    revisions: session.revisions,
    policy: message.unattended ? { ...policy, approver: "nobody" } : policy,
  };
}
