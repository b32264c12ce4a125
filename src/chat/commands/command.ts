import type { Texts } from "../../base/texts/catalog.js";
import type { Button, InboundMessage } from "../../core/channel/messages.js";
import type { Command as AnyCommand, CommandSpec } from "../../core/command.js";
import type { MessageContext } from "../../core/message-context.js";
import type { Answer } from "../../state/sessions/approval.js";
import type { Work } from "../../state/sessions/inbox.js";
import type { OverrideEdits, Session } from "../../state/sessions/session.js";
import type { Change } from "../../storage/backend.js";
import type { Rights } from "../access/access.js";
import type { Addressing } from "../directives/scan.js";
import type { Settings } from "../directives/settings.js";
import type { Parts } from "../services.js";

/** An admitted message, with all that is known about it. */
export interface AdmittedMessage {
  parts: Pick<
    Parts,
    "accounts" | "agents" | "config" | "log" | "models" | "registry" | "stateDir" | "store" | "timeZone"
  >;
  /** The key of the account that it came through. */
  account: string;
  message: InboundMessage;
  addressing: Addressing;
  /** As `telegram:123`. */
  person: string;
  rights: Rights;
  /** The name of the private space, or `null` for the owner's workspace. */
  space: string | null;
  /** The sender's own zone, as they have set it or else as the platform tells. */
  timeZone?: string;
  session: Session;
  settings: Settings;
  texts: Texts;
}

/** What a message leads to. Intake stores all of it in one commit. */
export interface Outcome {
  /** Sent at once, with no model call. */
  reply?: string;
  buttons?: Button[];
  /** Stored on the session. */
  edits?: OverrideEdits;
  /** Stored for the sender. `null` removes the zone that they had set. */
  timeZone?: string | null;
  /** Joins the session's inbox. */
  work?: Work[];
  /** Holds for `work` alone. */
  inlineEdits?: OverrideEdits;
  /** Has all of the sender's data erased. They are told when that is done. */
  erasesSender?: true;
  /** Cancels everything that was accepted before. */
  stop?: boolean;
  /** Lets a parked turn go on, in this session or another. */
  answer?: Answer;
  /** Leaves the running turn and the waiting messages unanswered, though they stay in the history. */
  interrupt?: boolean;
  /** Whatever else is stored with the message. */
  changes?: Change[];
  /** The person whom `changes` ban. What they have waiting is then dropped. */
  banned?: string;
}

/** What any command is told, with the bot's insides as well. */
export interface CommandRequest extends AdmittedMessage, MessageContext {
  /** What follows the command's name. */
  text: string;
}

/**
 * A built-in command. It must change nothing itself, as it runs again if the platform repeats the message. One that is
 * `ownerOnly` or `forModerators` words its own refusal. `undefined` refuses a press or a slash command in private.
 */
export type Command = AnyCommand<CommandRequest, Outcome | string | undefined> & { forModerators?: true };

export const isForModerators = (command: CommandSpec) => "forModerators" in command;

export const mayModerate = ({ isOwner, moderates }: Rights) => isOwner || moderates !== undefined;

export function mayUse(command: CommandSpec, { rights, message }: AdmittedMessage): boolean {
  const { openTo, ownerOnly } = command;
  if (isForModerators(command) && mayModerate(rights)) return true;
  const isDirect = message.conversation.kind === "direct";
  if (ownerOnly && rights.isOwner) return true;
  return rights.isAuthorized || openTo === "everyone" || (openTo === "own direct chat" && isDirect);
}
