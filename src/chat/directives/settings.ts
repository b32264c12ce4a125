import type { Agent } from "../../agent/agents/agents.js";
import type { SettingsNote } from "../../agent/context/turn-note.js";
import type { Audience } from "../../agent/tools/run/index.js";
import type { Address } from "../../core/channel/account.js";
import type { Conversation } from "../../core/channel/messages.js";
import type { Directive, Scope } from "../../core/directive.js";
import { isOwnersDirectChat } from "../../state/sessions/inbox.js";
import type { Policy } from "../../state/sessions/policy.js";
import type { OverrideEdits, Overrides } from "../../state/sessions/session.js";
import { agentIn } from "../access/places.js";
import type { Parts } from "../services.js";
import { elevated, model, think } from "./builtin.js";

/** A directive's scope, with the whole configuration and the whole agent. */
export interface FullScope extends Scope {
  config: Parts["config"];
  models: Parts["models"];
  registry: Parts["registry"];
  agent: Agent;
}

function applyEdits(overrides: Overrides, edits: OverrideEdits): Overrides {
  const entries = Object.entries({ ...overrides, ...edits });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null));
}

/** The value in effect for every directive: an override, else the operator's choice, else the directive's own. */
export class Settings {
  readonly overrides: Overrides;
  readonly scope: FullScope;

  /** The model comes first, as the other directives' options and defaults depend on it. */
  constructor(overrides: Overrides, scope: Omit<FullScope, "model">) {
    this.overrides = overrides;
    this.scope = { ...scope, model: scope.models.find(overrides[model.name] ?? "") ?? scope.agent.model };
  }

  /** `undefined` if neither a person nor the operator has chosen. */
  chosen<Value extends string>(directive: Directive<Value>): Value | undefined {
    // What is stored under the name of a built-in that a program has replaced is meant for the replacement.
    const override = this.scope.registry.isReplaced(directive) ? undefined : this.overrides[directive.name];
    const value = typeof override === "string" ? directive.read(override.toLowerCase(), this.scope) : undefined;
    return value ?? directive.configured?.(this.scope);
  }

  get<Value extends string>(directive: Directive<Value>): Value {
    const value = this.chosen(directive) ?? directive.initial(this.scope);
    return directive.fit?.(value, this.scope) ?? value;
  }

  /** The value as people should see it. */
  shown(directive: Directive): string {
    return displayValue(directive, this.get(directive), this.scope);
  }

  noteFor(directives: readonly Directive[]): SettingsNote {
    const instructions = directives.flatMap((directive) => directive.instruct?.(this.get(directive)) ?? []);
    return { model: this.scope.model.ref, thinking: this.get(think), instructions };
  }

  with(edits: OverrideEdits): Settings {
    return new Settings(applyEdits(this.overrides, edits), this.scope);
  }
}

/** Such as those that a message was sent under. An agent that is no longer configured gives way to the default one. */
export function settingsOf(
  {
    config,
    models,
    agents,
    registry,
    accounts,
  }: Pick<Parts, "config" | "models" | "agents" | "registry"> & Partial<Pick<Parts, "accounts">>,
  {
    agentId,
    channelId,
    overrides,
    replyTo,
  }: { agentId: string; channelId: string; overrides: Overrides; replyTo?: Address },
): Settings {
  const agent = agents.byId.get(agentId) ?? agents.default;
  const account = accounts?.find(({ key }) => key === replyTo?.account);
  return new Settings(overrides, {
    config,
    models,
    registry,
    channelId,
    agent: account && replyTo ? agentIn(agent, models, account, replyTo.conversation) : agent,
  });
}

/** A vendor's label stands in for the id only where typing it back works. */
export function displayValue(directive: Directive, value: string, scope: Scope): string {
  const label = directive.options(scope).find(({ id }) => id === value)?.label;
  return label && directive.read(label.toLowerCase(), scope) === value ? label : value;
}

export function displayOptions(directive: Directive, scope: Scope): string[] {
  return directive.options(scope).map(({ id }) => displayValue(directive, id, scope));
}

/** Whether a conversation is offered `exec`, and any other tool that `/elevated` governs. */
export function isElevated(settings: Settings, sender: { isOwner: boolean }, conversation: Conversation): boolean {
  return isOwnersDirectChat(sender, conversation) && settings.get(elevated) !== "off";
}

/** What decides whether a conversation is offered the sandbox. */
export function audienceOf(
  settings: Settings,
  { isOwner, isAuthorized }: Pick<Audience, "isOwner" | "isAuthorized">,
  { kind }: Conversation,
  { cause }: Policy,
): Audience {
  const isElevatedOff = settings.get(elevated) === "off";
  return { isOwner, isAuthorized, isDirect: kind === "direct", isScheduled: cause !== "chat", isElevatedOff };
}
