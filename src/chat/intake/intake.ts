import { findTimeZone, waitWhile } from "../../base/time.js";
import { type Account, personId } from "../../core/channel/account.js";
import type { Deletion, Feedback, InboundMessage, Receipt } from "../../core/channel/messages.js";
import type { Directive } from "../../core/directive.js";
import { spaceName } from "../../state/files/paths.js";
import { hasJoined } from "../../state/intake/marks.js";
import { notBannedSince } from "../../state/moderation/bans.js";
import { readHead } from "../../state/outbox/outbox.js";
import { loadPairing } from "../../state/pairing/pairing.js";
import { callsModel, hasWork, inboxLength } from "../../state/sessions/inbox.js";
import { loadSession } from "../../state/sessions/session.js";
import { sessionIn } from "../../state/sessions/session-key.js";
import { decideAccess, isChatter } from "../access/access.js";
import { enforceBans } from "../access/bans.js";
import { agentIn } from "../access/places.js";
import { senderWithRoles } from "../access/roles.js";
import type { AdmittedMessage, Outcome } from "../commands/command.js";
import { Settings } from "../directives/settings.js";
import { withinReplyLimit } from "../outbox/limits.js";
import { currentAccount, type Parts } from "../services.js";
import { accept } from "./accept.js";
import { Acts, type Part } from "./acts.js";
import type { ChatterKeeper } from "./chatter.js";
import { hideDeleted, senderOfDeleted } from "./deletions.js";
import { examineEdit, replaceWaiting, type Waiting } from "./edits.js";
import { recordFeedback } from "./feedback.js";
import { withinBacklog } from "./limits.js";
import { decideOutcome } from "./outcome.js";
import { isOnlyChatter } from "./restraint.js";
import { type Route, routeMessage, routesForAnyRole } from "./routing.js";
import { whereAnswered, withInheritedSettings } from "./threads.js";
import { logIgnored, offerPairing } from "./turn-away.js";

interface Options {
  /** Makes the message the point from which missed ones are fetched after the next start. */
  movesCursor?: boolean;
  /** Directives that its sender may not store. */
  locked?: readonly Directive[];
  /** For a missed message: whether a newer one has already been accepted into its session. */
  isLate?(session: string): boolean;
  /** For a missed message: whether it was said before the bot joined its thread. */
  predatesJoining?(): boolean;
  /** Called once the message is stored, before the chat's next one is looked at. It is not called for a duplicate. */
  onAccepted?(session: string, hadJoined: boolean): void;
  /** Called at the same point for a message that is not admitted. */
  onIgnored?(): Promise<void>;
}

export interface Intake {
  receive(message: InboundMessage, options?: Options): Promise<Receipt>;
  forget(deletion: Deletion): Promise<void>;
  rate(feedback: Feedback): Promise<void>;
}

type IntakeParts = AdmittedMessage["parts"] & Pick<Parts, "agents" | "accounts" | "queue" | "broadcast">;
type Taken = Omit<Receipt, "settled">;

/** The way in for one account's messages. It calls `takeParts` once for each. One that has no groups needs no `chatter`. */
export function createIntake(takeParts: () => IntakeParts, through: Account, chatter?: ChatterKeeper): Intake {
  const latest = new Map<string, Promise<unknown>>();
  const acts = new Acts();

  /** One at a time in a chat and its threads. If one fails, those behind it do too, and are redelivered in order. */
  async function inOrder<Result>({ peerKey }: Pick<Route, "peerKey">, run: () => Promise<Result>): Promise<Result> {
    const result = (latest.get(peerKey) ?? Promise.resolve()).then(run);
    latest.set(peerKey, result);
    try {
      return await result;
    } finally {
      if (latest.get(peerKey) === result) latest.delete(peerKey);
    }
  }

  async function receive(given: InboundMessage, options?: Options): Promise<Receipt> {
    const parts = takeParts();
    const account = currentAccount(parts, through);
    const { earlier, part } = acts.add(given, parts.store.now());
    // Roles may have to be looked up, and the message must take its place in line before that.
    const line = routeMessage(parts, account, { ...given, sender: { id: given.sender.id } });

    return inOrder(line, async (): Promise<Receipt> => {
      const sender = await senderWithRoles(parts, account, given);
      const message = { ...part.message, sender };
      const route = sender.roles ? routeMessage(parts, account, message) : line;
      const settled = () => untilSettled(parts, account, route, message);

      if (message.editedAtMs === undefined) {
        for (const each of earlier) {
          await take(parts, account, route, { isLate: options?.isLate, ...each, message: { ...each.message, sender } });
        }
        return { ...(await take(parts, account, route, { ...options, ...part, message, chatter })), settled };
      }
      await chatter?.edit(account, message);
      const edit = await examineEdit(parts.store, account, route, message);
      return { ...(edit ? await take(parts, account, route, { ...options, ...edit }) : { hasReply: false }), settled };
    });
  }

  async function forget(deletion: Deletion): Promise<void> {
    const parts = takeParts();
    const account = currentAccount(parts, through);
    const senderId = deletion.senderId ?? (await senderOfDeleted(parts.store, account, deletion));
    const routes = routesForAnyRole(parts, account, { ...deletion, sender: { id: senderId ?? "" } });
    await inOrder(routes[0], async () => {
      await chatter?.forget(deletion);
      for (const route of routes) await hideDeleted(parts, account, route, { ...deletion, senderId });
    });
  }

  /** In a line of their own, so that a flood of reactions holds up no message. */
  function rate(feedback: Feedback): Promise<void> {
    const parts = takeParts();
    const line = { peerKey: `ratings by ${feedback.sender.id}` };
    return inOrder(line, () => recordFeedback(parts, currentAccount(parts, through), feedback));
  }

  return { receive, forget, rate };
}

/** Admits a message, decides what it leads to, and stores that. */
async function take(
  parts: IntakeParts,
  account: Account,
  route: Route,
  {
    message,
    follows,
    replaces,
    chatter,
    movesCursor,
    locked = [],
    isLate,
    predatesJoining,
    onAccepted,
    onIgnored,
  }: Options & Part & { replaces?: Waiting; chatter?: ChatterKeeper },
): Promise<Taken> {
  const { store, config, models, registry } = parts;
  const person = personId(account.channelId, message.sender.id);
  const locale = registry.catalog.choose(config.messages.locale, message.sender.language);
  const texts = registry.catalog.texts(locale);
  const refused = { hasReply: false, refusal: message.native ? texts.directive.notAllowed : undefined };
  const [stored, pairing, joined, waiting] = await Promise.all([
    loadSession(store, route.session),
    loadPairing(store, person),
    hasJoined(store, route.session, message.conversation),
    inboxLength(store, route.session),
  ]);

  const admission = decideAccess({
    account,
    commands: config.commands,
    message,
    pairing,
    hasJoined: stored.exists && joined && !predatesJoining?.(),
    nowMs: store.now(),
  });
  if (admission.kind === "ignore") logIgnored(parts, account, message, admission);
  if (admission.kind === "pair") await offerPairing(parts, account, message, { person, locale });
  if (isChatter({ account, message }, admission)) await chatter?.keep(account, message);
  if (admission.kind !== "admit") {
    await onIgnored?.();
    return refused;
  }

  if (message.conversation.kind !== "direct") await chatter?.flush(message.conversation.id);
  const session = await withInheritedSettings(store, stored, { route, conversation: message.conversation });
  const request: AdmittedMessage = {
    parts,
    account: account.key,
    message,
    person,
    timeZone: pairing.timeZone ?? findTimeZone(message.sender.timeZone),
    session,
    texts,
    addressing: { botName: message.botName, commandPrefix: account.channel.commandPrefix },
    rights: admission,
    space: admission.inWorkspace ? null : spaceName(route.peerKey),
    settings: new Settings(session.overrides, {
      config,
      models,
      registry,
      agent: agentIn(route.agent, models, account, message.conversation),
      channelId: account.channelId,
    }),
  };
  const late = isLate?.(route.session) ?? false;
  const wanted = await decideOutcome(request, { locked, late });
  if (!wanted) return refused;
  const outcome = replaces ? await replaceWaiting(parts, request, replaces, wanted) : wanted;
  if (await isUnanswerable(account, message, outcome)) return { hasReply: false, refusal: texts.session.notInChat };

  if (isOnlyChatter(request, outcome)) {
    await chatter?.keep(account, message);
    await onIgnored?.();
    return { hasReply: false };
  }

  const placed = await whereAnswered(request, route, outcome);
  const cursors = movesCursor ? [...new Set([message, placed.message])] : [];
  const { allowed, marks } = await withinBacklog(placed, outcome, replaces?.inboxLength ?? waiting);
  const reply = await withinReplyLimit(store, account, placed, allowed.reply);
  const guards = notBannedSince(pairing, message.conversation);
  const arrival = { account, request: placed, locale, cursors, late, follows, marks, guards };
  const isNew = await accept(parts, arrival, { ...allowed, reply });
  // Also for a duplicate: the first delivery may have been stored by a process that died before it got this far.
  if (allowed.banned) {
    await chatter?.flush();
    await enforceBans(parts, allowed.banned);
  }
  if (isNew) onAccepted?.(placed.session.key, joined);
  return { hasReply: Boolean(reply) };
}

/** Whether a slash command would pay for a model's answer that has nowhere to go. */
async function isUnanswerable(
  { channel }: Account,
  { native, conversation }: InboundMessage,
  { work }: Outcome,
): Promise<boolean> {
  return Boolean(native) && callsModel(work) && (await channel.canPost?.(conversation)) === false;
}

async function untilSettled(
  { store }: Pick<Parts, "store">,
  account: Account,
  { peerKey }: Route,
  { conversation, answerIn = conversation }: InboundMessage,
): Promise<void> {
  const session = sessionIn(peerKey, answerIn);
  await waitWhile(
    async () => (await hasWork(store, session)) || Boolean(await readHead(store, account.key, conversation.id)),
  );
}
