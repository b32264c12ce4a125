import { think } from "../../chat/directives/builtin.js";
import { type Settings, settingsOf } from "../../chat/directives/settings.js";
import type { Parts, Snapshot } from "../../chat/services.js";
import { WEB } from "../../core/channel/account.js";
import type { Option } from "../../core/directive.js";
import { namesOfSession } from "../../state/sessions/directory.js";
import { isBusy } from "../../state/sessions/inbox.js";
import { isPaused, loadSession, type Session } from "../../state/sessions/session.js";
import { personOfSession, readSessionKey } from "../../state/sessions/session-key.js";
import type { Choice, SessionRow, SettingsView, Thinking } from "../api/shapes.js";

const without = (settings: Settings, name: string) =>
  name in settings.overrides ? settings.with({ [name]: null }) : settings;

const toChoice = ({ id, label = id }: Option): Choice => ({ id, label });

/** Without a session, those of a new web chat with the default agent. */
export function settingsFor(
  parts: Snapshot & Pick<Parts, "registry">,
  { key, overrides = {}, parentId }: Partial<Pick<Session, "key" | "overrides" | "parentId">> = {},
): Settings {
  const {
    agentId = "",
    channelId = WEB,
    account = "",
    kind,
    peerId = "",
    threadId,
  } = key === undefined ? {} : readSessionKey(key);
  const conversation = { id: peerId, kind: kind === "group" ? "group" : "direct", threadId, parentId } as const;
  return settingsOf(parts, {
    agentId,
    channelId,
    overrides,
    replyTo: { account, conversation },
  });
}

export function webChatOf(key: string): SessionRow["web"] {
  const { channelId, peerId: user, threadId: chat } = readSessionKey(key);
  return channelId === WEB && chat !== undefined ? { user, chat } : undefined;
}

export function describeThinking(settings: Settings): Thinking {
  const thinkingLevels = think.options(settings.scope).map(toChoice);
  return {
    thinkingLevels,
    thinkingOptions: thinkingLevels.map(({ label }) => label),
    thinkingDefault: without(settings, think.name).get(think),
  };
}

export function describeSettings({ registry }: Pick<Parts, "registry">, settings: Settings): SettingsView {
  const view: SettingsView = {
    ...describeThinking(settings),
    overrides: settings.overrides,
    effective: {},
    inherited: {},
    options: {},
    contextWindow: settings.scope.model.contextWindow,
  };
  for (const directive of registry.directives) {
    const { name } = directive;
    const options = directive.options(settings.scope).map(toChoice);
    const id = without(settings, name).get(directive);
    view.options[name] = options;
    view.effective[name] = settings.get(directive);
    view.inherited[name] = options.find((option) => option.id === id) ?? toChoice({ id });
  }
  return view;
}

export async function readRow(parts: Snapshot & Pick<Parts, "store" | "registry">, key: string): Promise<SessionRow> {
  const { store } = parts;
  const [session, names, busy] = await Promise.all([
    loadSession(store, key),
    namesOfSession(store, key),
    isBusy(store, key),
  ]);
  const settings = settingsFor(parts, session);
  const { agent, channelId } = settings.scope;
  const { contextTokens, compactions } = session.progress;

  return {
    ...describeSettings(parts, settings),
    key,
    agentId: agent.id,
    channelId,
    ...names,
    person: personOfSession(key),
    web: webChatOf(key),
    activeAtMs: session.activeAtMs,
    pause: isPaused(session, store.now()) ? session.pause : undefined,
    contextTokens,
    compactions,
    busy,
  };
}
