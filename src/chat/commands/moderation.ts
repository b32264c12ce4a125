import { formatDuration } from "../../base/duration.js";
import { personId, senderIdOf } from "../../core/channel/account.js";
import { EVERYWHERE, hasBan, liftBans, saveBan } from "../../state/moderation/bans.js";
import { loadPairing } from "../../state/pairing/pairing.js";
import { isPaused } from "../../state/sessions/session.js";
import { couldBeOn, endAfter, isOwnerByName } from "../access/bans.js";
import { pauseConversation } from "../access/pause.js";
import { type Command, type CommandRequest, mayModerate } from "./command.js";

/** With a unit, as a bare number would be somebody's id. */
const LENGTH_OF_TIME = /^(\d+(\.\d+)?[dhms])+$/i;

export const ban: Command = {
  name: "ban",
  takes: "text",
  forModerators: true,
  async run(request) {
    const { parts, rights, texts } = request;
    const where = rights.isOwner ? EVERYWHERE : rights.moderates;
    if (where === undefined) return texts.directive.notAllowed;

    const words = request.text.split(/\s+/).filter(Boolean);
    const term = readTerm(request, LENGTH_OF_TIME.test(words.at(-1) ?? "") ? words.pop() : undefined);
    const person = targetOf(request, words);
    if (!person || !term) return texts.moderation.howToBan;
    if (person === request.person || isOwnerByName(parts.config.commands, await loadPairing(parts.store, person)))
      return texts.moderation.cannotBan;

    const { banned, bannedHere } = texts.moderation;
    return {
      reply: (rights.isOwner ? banned : bannedHere)(person, term.length),
      changes: saveBan({ person, where, untilMs: term.untilMs }, parts.store.now()),
      banned: person,
    };
  },
};

export const unban: Command = {
  name: "unban",
  takes: "text",
  forModerators: true,
  async run(request) {
    const { parts, rights, texts } = request;
    if (!mayModerate(rights)) return texts.directive.notAllowed;
    const person = targetOf(request, request.text.split(/\s+/).filter(Boolean));
    if (!person) return texts.moderation.howToUnban;

    const where = rights.isOwner ? undefined : rights.moderates;
    const pairing = await loadPairing(parts.store, person);
    if (!hasBan(pairing, where, parts.store.now())) return texts.moderation.notBanned(person);
    return { reply: texts.moderation.unbanned(person), changes: liftBans(pairing, where) };
  },
};

export const pause: Command = {
  name: "pause",
  takes: "text",
  run(request) {
    const { parts, session, texts } = request;
    const term = readTerm(request, request.text.trim() || undefined);
    if (!term) return texts.moderation.howToPause;
    const changes = pauseConversation(parts, session.key, { untilMs: term.untilMs });
    return { reply: texts.moderation.paused(term.length), changes, interrupt: true };
  },
};

export const resume: Command = {
  name: "resume",
  run({ parts, session, texts }) {
    if (!isPaused(session, parts.store.now())) return texts.moderation.notPaused;
    return { reply: texts.moderation.resumed, changes: pauseConversation(parts, session.key, null) };
  },
};

/** `undefined` if the length of time cannot be read. With none, the term has no end. */
function readTerm({ parts }: CommandRequest, written?: string): { untilMs?: number; length?: string } | undefined {
  const nowMs = parts.store.now();
  try {
    const untilMs = endAfter(written, nowMs);
    return untilMs === undefined ? {} : { untilMs, length: formatDuration(untilMs - nowMs) };
  } catch {
    return undefined;
  }
}

/** The person who is mentioned or whose id is the only word, or with no word, whose message is replied to. */
function targetOf({ parts, account, message, conversation }: CommandRequest, words: string[]): string | undefined {
  const { quote, mentionedIds = [] } = message;
  const repliedTo = quote?.postedById ?? (quote?.isOwn ? undefined : quote?.senderId);
  // A mention is written as a name, which may have several words.
  const [named = repliedTo, another] = mentionedIds.length > 0 ? new Set(mentionedIds) : words;
  if (named === undefined || another !== undefined) return undefined;

  const channel = parts.accounts.find(({ key }) => key === account)?.channel;
  const person = personId(conversation.channelId, senderIdOf(conversation.channelId, named));
  return channel && couldBeOn(channel, person) ? person : undefined;
}
