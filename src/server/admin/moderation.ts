import { NatterError } from "../../base/errors.js";
import { clipLine } from "../../base/text.js";
import { couldBeOn, endAfter, enforceBans, isOwnerByName } from "../../chat/access/bans.js";
import { pauseConversation } from "../../chat/access/pause.js";
import type { Parts } from "../../chat/services.js";
import { idFault } from "../../core/channel/ids.js";
import { EVERYWHERE, hasBan, liftBans, listBans, saveBan } from "../../state/moderation/bans.js";
import { loadPairing } from "../../state/pairing/pairing.js";
import { countCancellation, loadSession } from "../../state/sessions/session.js";
import type { Handlers } from "../api/dispatch.js";
import { readRow } from "./rows.js";
import { requireSession } from "./sessions.js";

export const MODERATION: Handlers<"bans.list" | "bans.add" | "bans.remove" | "sessions.pause" | "sessions.resume"> = {
  "bans.list": async ({ parts }) => ({ bans: await listBans(parts.store) }),

  async "bans.add"({ parts }, { person, duration, where = EVERYWHERE }) {
    const { store, config } = parts;
    const fault = banFault(parts, person, where);
    if (fault) throw new NatterError(fault, { code: "bad_params" });
    if (isOwnerByName(config.commands, await loadPairing(store, person)))
      throw new NatterError(`${person} is an owner, and no ban holds on an owner.`, { code: "refused" });

    const ban = { person, where, untilMs: endAfter(duration, store.now()) };
    await store.commit({ changes: saveBan(ban, store.now()) });
    await enforceBans(parts, person);
    return ban;
  },

  async "bans.remove"({ parts: { store } }, { person, where }) {
    const pairing = await loadPairing(store, person);
    if (!hasBan(pairing, where, store.now()))
      throw new NatterError(`${clipLine(person, 60)} has no such ban. \`natter bans\` lists them.`, {
        code: "refused",
      });
    await store.commit({ changes: liftBans(pairing, where) });
    return {};
  },

  async "sessions.pause"(call, { key, duration }) {
    const { store, broadcast, queue } = call.parts;
    await requireSession(call, key);
    const pause = pauseConversation(call.parts, key, { untilMs: endAfter(duration, store.now()) });
    await store.commit({ changes: [...pause, countCancellation(key, "interrupts")] });

    const { stops, interrupts } = await loadSession(store, key);
    broadcast.publish({ type: "cancel", session: key, cancellations: { stops, interrupts } });
    broadcast.publish({ type: "session", session: key });
    await queue.wake(key);
    return readRow(call.parts, key);
  },

  async "sessions.resume"(call, { key }) {
    await requireSession(call, key);
    await call.parts.store.commit({ changes: pauseConversation(call.parts, key, null) });
    call.parts.broadcast.publish({ type: "session", session: key });
    return readRow(call.parts, key);
  },
};

/** Says why such a ban could match nobody. */
function banFault({ accounts }: Pick<Parts, "accounts">, person: string, where: string): string | undefined {
  const channel = accounts.find((account) => couldBeOn(account.channel, person))?.channel;
  if (!channel)
    return `"${clipLine(person, 60)}" must name a configured channel and a person's id there, as in telegram:123.`;
  return where === EVERYWHERE ? undefined : idFault(channel, where, ["group", "server"]);
}
