import { NatterError } from "../../base/errors.js";
import type { Texts } from "../../base/texts/catalog.js";
import { admissionOf } from "../../chat/access/recipients.js";
import { applyDirectives } from "../../chat/directives/apply.js";
import { verbose } from "../../chat/directives/builtin.js";
import { meaningOf, type Use } from "../../chat/directives/parse.js";
import type { Settings } from "../../chat/directives/settings.js";
import { refuseLocked } from "../../chat/intake/locks.js";
import type { Parts } from "../../chat/services.js";
import type { Directive } from "../../core/directive.js";
import { findSessions } from "../../state/sessions/directory.js";
import { editOverrides, loadSession, type Session } from "../../state/sessions/session.js";
import { type Call, type Handlers, requireScope } from "../api/dispatch.js";
import type { SessionRow } from "../api/shapes.js";
import { type Caller, holds } from "../api/tokens.js";
import { blankMessage, webAccount } from "../web-channel.js";
import { describeSettings, readRow, settingsFor, webChatOf } from "./rows.js";

const isOwn = ({ user }: Caller, key: string) => webChatOf(key)?.user === user;

export const maySee = (caller: Caller, { web }: SessionRow) =>
  web?.user === caller.user || holds(caller, "operator.read");

/** Only an admin stores what only an owner may type, or tool bubbles, which show what is in files and commands. */
export function lockedFor({ parts: { registry }, caller }: Pick<Call, "parts" | "caller">): Directive[] {
  return holds(caller, "operator.admin") ? [] : [verbose, ...registry.directives.filter(({ ownerOnly }) => ownerOnly)];
}

export const localeOf = ({ parts: { registry, config }, caller }: Call) =>
  registry.catalog.choose(config.messages.locale, caller.language);

export const SESSIONS: Handlers<"sessions.list" | "sessions.get" | "sessions.patch"> = {
  async "sessions.list"({ parts }, query) {
    const { ids, next } = await findSessions(parts.store, query);
    const sessions = await Promise.all(ids.map((key) => readRow(parts, key)));
    return { sessions, next, defaults: describeSettings(parts, settingsFor(parts)) };
  },

  async "sessions.get"(call, { key }) {
    await requireSession(call, key);
    return readRow(call.parts, key);
  },

  async "sessions.patch"(call, { key, overrides }) {
    const { parts } = call;
    const texts = parts.registry.catalog.texts(localeOf(call));
    const session = await requireSession(call, key);
    if (!(await mayUseDirectives(call))) throw new NatterError(texts.directive.notAllowed, { code: "refused" });

    const { edits, confirmation } = checkOverrides(parts, overrides, settingsFor(parts, session), texts);
    const locked = refuseLocked(edits, lockedFor(call), texts);
    if (locked) throw new NatterError(locked, { code: "missing_scope" });

    await parts.store.commit({ changes: editOverrides(key, edits) });
    parts.broadcast.publish({ type: "session", session: key });
    return { session: await readRow(parts, key), confirmation };
  },
};

/** The caller's own web chats are there before anything has been said in them. */
export async function requireSession({ parts, caller }: Call, key: string): Promise<Session> {
  if (!isOwn(caller, key)) requireScope(caller, ["operator.read"], "Someone else's session");
  const session = await loadSession(parts.store, key);
  if (session.exists || session.listedAs || isOwn(caller, key)) return session;
  throw new NatterError(`There is no session ${key}. \`natter sessions\` lists them.`, { code: "no_such_session" });
}

/** Checks words, by directive name, as a chat would check them typed. `null` clears. */
export function checkOverrides(
  { registry }: Pick<Parts, "registry">,
  words: Record<string, string | null>,
  settings: Settings,
  texts: Texts,
) {
  const uses = Object.entries(words).map(([name, word]): Use => {
    const directive = registry.findDirective(name);
    if (!directive) {
      const names = registry.directives.map(({ name }) => name).join(", ");
      throw new NatterError(`There is no setting "${name}". Use one of ${names}.`, { code: "bad_params" });
    }
    if (word === null) return { directive, action: "clear" };
    const meaning = meaningOf(word.toLowerCase(), directive, settings.scope);
    return meaning && meaning.action !== "ask" ? { directive, ...meaning } : { directive, action: "invalid", word };
  });

  const applied = applyDirectives(uses, settings, texts);
  if (applied.refusal !== undefined) throw new NatterError(applied.refusal, { code: "refused" });
  return applied;
}

async function mayUseDirectives({ parts, caller }: Call): Promise<boolean> {
  const admission = await admissionOf(parts, webAccount(parts.store), blankMessage(caller, ""));
  return admission.kind === "admit" && admission.isAuthorized;
}
