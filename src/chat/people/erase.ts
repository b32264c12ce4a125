import { existsSync } from "node:fs";
import { join } from "node:path";
import { HOUR_MS, MINUTE_MS } from "../../base/time.js";
import { sessionsThatHeard } from "../../state/chatter/authors.js";
import { forgetChatterOf } from "../../state/chatter/chatter.js";
import { eraseFolders, eraseKeptFiles } from "../../state/erasure/files.js";
import { changesToErasePerson, changesToLeave, eraseJobs, eraseSessionSpend } from "../../state/erasure/records.js";
import { eraseReplies, eraseWebChat } from "../../state/erasure/replies.js";
import { chatOfSession, mainSessionOf } from "../../state/erasure/session-chats.js";
import { deleteSession, dropStub, redactSession } from "../../state/erasure/sessions.js";
import { eraseSpend } from "../../state/erasure/spend.js";
import { spaceName, spacePath } from "../../state/files/paths.js";
import { addToOutbox, notice } from "../../state/outbox/outbox.js";
import { WEB_ACCOUNT } from "../../state/outbox/web-address.js";
import { markErased, noteForReview, type ReviewItem, readErased } from "../../state/people/erased.js";
import { dropErasure, dueErasures, type Erasure, loadErasure, putErasure } from "../../state/people/erasures.js";
import { chatsOf, forgetChat, hasSession, type SessionChat } from "../../state/people/people.js";
import { changesToEraseStorage } from "../../state/plugins/storage.js";
import { personOfSession, readSessionKey } from "../../state/sessions/session-key.js";
import { today } from "../../state/usage/ledger.js";
import { acquireLease } from "../../storage/lease.js";
import type { Parts } from "../services.js";

// Invariants:
// - An erasure is stored before it begins, and every step can be repeated, so any worker finishes one after a crash.
// - One process erases at a time, under a lease.
// - A session is taken from its worker first. Nothing that the turn goes on to say can be stored, or reach an outbox.
// - A turn that was cut off still books what it spent, and may finish writing a file. The last pass, within about an hour,
//   takes those too.

type Needs = Pick<
  Parts,
  "store" | "stateDir" | "queue" | "broadcast" | "registry" | "agents" | "accounts" | "timeZone" | "log"
>;

/** Longer than a reservation of a dead worker takes to lapse. */
const SETTLED_AFTER_MS = 5 * MINUTE_MS;

const MAX_AT_ONCE = 1000;

/** Stores an erasure and carries it out. */
export async function erase(parts: Needs, erasure: Erasure, signal: AbortSignal): Promise<void> {
  await parts.store.commit({ changes: putErasure(erasure) });
  await exclusively(parts, signal, async () => {
    const stored = await loadErasure(parts.store, erasure.id);
    if (stored && stored.lastPassAtMs === undefined) await carryOut(parts, stored);
  });
}

/** Does what is due: what `/forget` asked for, what a crash broke off, and last passes. */
export function finishErasures(parts: Needs, signal: AbortSignal): Promise<void> {
  const { store } = parts;
  return exclusively(parts, signal, async () => {
    const due = await dueErasures(store, store.now(), MAX_AT_ONCE);
    for (const erasure of due) {
      signal.throwIfAborted();
      await (erasure.lastPassAtMs === undefined ? carryOut : lastPass)(parts, erasure);
    }

    const passed = due.filter(({ lastPassAtMs }) => lastPassAtMs !== undefined);
    if (passed.length === 0) return;
    const isScrubbed = (await store.scrub?.("thorough")) ?? true;
    const postpone = (erasure: Erasure) => putErasure({ ...erasure, lastPassAtMs: lastPassTime(store.now()) });
    await store.commit({ changes: passed.flatMap(isScrubbed ? dropErasure : postpone) });
  });
}

async function exclusively({ store }: Needs, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  const lease = await acquireLease(store, "erasing", { signal, onWait() {} });
  await work().finally(() => lease.release());
}

/** On the hour, so that however many people ask, their last passes share one rewrite of the database. */
const lastPassTime = (nowMs: number) => Math.ceil((nowMs + SETTLED_AFTER_MS) / HOUR_MS) * HOUR_MS;

async function carryOut(parts: Needs, erasure: Erasure): Promise<void> {
  const { store, broadcast, registry } = parts;
  const { id, owner, tell } = erasure;
  const chats = await findChats(parts, erasure);
  await store.commit({ changes: putErasure({ ...erasure, chats }) });

  if ("person" in owner) await erasePerson(parts, owner.person, chats);
  else await eraseSession(parts, owner.session, chats);

  const done = { id, owner, chats, lastPassAtMs: lastPassTime(store.now()) };
  const told = tell ? addToOutbox(tell.to, [notice(registry.catalog.texts(tell.locale).forget.done)], store.now()) : [];
  await store.scrub?.("quick");
  await store.commit({ changes: [...putErasure(done), ...told] });
  if (tell) broadcast.publish({ type: "outbox", to: tell.to });
}

async function findChats({ store }: Needs, { owner, chats }: Erasure): Promise<SessionChat[]> {
  if ("session" in owner) return [chatOfSession(owner.session)];
  const [own, heardIn] = await Promise.all([chatsOf(store, owner.person), sessionsThatHeard(store, owner.person)]);
  const all = [...chats, ...own, ...heardIn.map(chatOfSession)];
  return [...new Map(all.map((sessionChat) => [JSON.stringify(sessionChat), sessionChat])).values()];
}

async function erasePerson(parts: Needs, person: string, all: readonly SessionChat[]): Promise<void> {
  const { store, accounts } = parts;
  const chats = all.filter(hasSession);
  // First what would bring their words back: the platform's history, their jobs, and what groups have yet to be given.
  const review = sharedFolders(parts, person, chats);
  await store.commit({ changes: [markErased(person, store.now()), ...noteForReview(person, review)] });
  await eraseJobs(store, person);
  await forgetChatterOf(store, person);

  for (const sessionChat of chats) {
    await (personOfSession(sessionChat.session) === person ? eraseOwnChat : eraseFromGroup)(parts, person, sessionChat);
  }
  for (const chat of all.filter((sessionChat) => !hasSession(sessionChat))) {
    await eraseReplies(store, chat, person);
    await store.commit({ changes: [forgetChat(person, chat)] });
  }
  await eraseKeptFiles(parts, { person });
  for (const { session } of chats) await eraseFoldersOf(parts, person, session);
  await eraseSpend(store, person, today(parts));

  const accountKeys = accounts.map(({ key }) => key);
  await store.commit({ changes: await changesToErasePerson(store, person, accountKeys) });
  const { length } = (await readErased(store, person)).review;
  parts.log.info(`Erased a person's data. \`natter people show\` lists what is left for review (${length}).`);
}

async function eraseOwnChat(parts: Needs, person: string, sessionChat: SessionChat): Promise<void> {
  const { store } = parts;
  const { session, account, chat } = sessionChat;
  await deleteSession(parts, session, await changesToLeave(store, person, sessionChat));
  await announce(parts, session);
  await (account === WEB_ACCOUNT ? eraseWebChat(store, sessionChat) : eraseReplies(store, sessionChat));
  await store.commit({ changes: await changesToEraseStorage(store, { account, chat }) });
}

async function eraseFromGroup(parts: Needs, person: string, sessionChat: SessionChat): Promise<void> {
  const { store } = parts;
  const tookFence = await redactSession(
    parts,
    sessionChat.session,
    person,
    await changesToLeave(store, person, sessionChat),
  );
  if (tookFence) await announce(parts, sessionChat.session);
  await eraseReplies(store, sessionChat, person);
}

async function eraseFoldersOf(parts: Needs, person: string, session: string): Promise<void> {
  if (personOfSession(session) !== person) return eraseFolders(parts, { session, person });
  // Threads and web chats share the space of a main session, in which nothing need have been said.
  for (const own of new Set([session, mainSessionOf(session)])) await eraseFolders(parts, { session: own });
}

/** Its notes stay, as they are the person's or the group's, whose other sessions share them. */
async function eraseSession(parts: Needs, session: string, chats: readonly SessionChat[]): Promise<void> {
  await deleteSession(parts, session, []);
  await announce(parts, session);
  for (const sessionChat of chats)
    if (sessionChat.account === WEB_ACCOUNT) await eraseWebChat(parts.store, sessionChat);
  await eraseKeptFiles(parts, { session });
}

/** Ends the turn that has lost the session, and has whatever others have waiting there taken up. */
async function announce({ broadcast, queue }: Needs, session: string): Promise<void> {
  broadcast.publish({ type: "fence_taken", session });
  broadcast.publish({ type: "session", session });
  await queue.wake(session);
}

/** Of whoever has written to the bot again since, it takes nothing. */
async function lastPass(parts: Needs, { owner, chats: all }: Erasure): Promise<void> {
  const { store } = parts;
  const chats = all.filter(hasSession);
  if ("person" in owner && (await chatsOf(store, owner.person)).length === 0) {
    const { person } = owner;
    // Somebody else's turn may have read their lines just before they were erased, and stored them just after.
    for (const session of await sessionsThatHeard(store, person)) {
      await eraseFromGroup(parts, person, chatOfSession(session));
    }
    await eraseKeptFiles(parts, owner);
    for (const { session } of chats) await eraseFoldersOf(parts, person, session);
    await eraseSpend(store, person, today(parts));
    await store.commit({ changes: chats.map(({ session }) => eraseSessionSpend(person, session)) });
  }
  for (const { session } of chats) await dropStub(store, session);
}

/** The workspaces of the agents that a person has talked to, and the spaces of their groups. */
function sharedFolders(
  { agents, stateDir }: Pick<Parts, "agents" | "stateDir">,
  person: string,
  chats: readonly SessionChat[],
): ReviewItem[] {
  const items = chats.flatMap(({ session }): Extract<ReviewItem, { path: string }>[] => {
    const workspace = agents.byId.get(readSessionKey(session).agentId)?.workspace;
    const notes = join(stateDir, spacePath(spaceName(mainSessionOf(session))));
    return [
      ...(workspace ? [{ kind: "workspace" as const, path: workspace }] : []),
      ...(personOfSession(session) === person ? [] : [{ kind: "group_notes" as const, path: notes }]),
    ];
  });
  return [...new Map(items.map((item) => [item.path, item])).values()].filter(({ path }) => existsSync(path));
}
