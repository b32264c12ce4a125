import { z } from "zod";
import { authorsShown, OUTSIDER, UNLISTED } from "../../../agent/context/authors.js";
import { isRunTool } from "../../../agent/tools/run/index.js";
import { isOn, senderIdOf } from "../../../core/channel/account.js";
import { isGuestInGroup } from "../../../state/sessions/inbox.js";
import { admissionOf } from "../../access/recipients.js";
import type { Turn } from "../turn.js";
import type { SharedContext } from "./tool-context.js";

// Words that nobody has vouched for can steer a turn that has a member's rights. Such a turn adds a job, or changes what
// enters the prompt, only in a call that its sender has confirmed. `guarded` enforces that for every tool, and
// `needsConfirmation` says which calls are worth asking about.

const NEEDS = "Not done: words of a guest or another system are in this conversation, so the sender must confirm this.";
const ASK_AGAIN = "Make the same call again, and they will be asked.";
const CANNOT_ASK = "They cannot be asked from here. Say in your answer what you wanted to change.";

const withPath = z.object({ path: z.string() });
const addingJob = z.object({ action: z.literal("add") });

/** Whether the turn has been shown such words. A guest's own turn is refused these changes outright, and is not counted. */
export async function seesGuests(turn: Turn): Promise<boolean> {
  if (isGuestInGroup(turn.session.head)) return false;
  if (!turn.checkpoint.sawGuests && (await showsGuests(turn))) turn.amend({ sawGuests: true });
  return turn.checkpoint.sawGuests === true;
}

async function showsGuests({ parts, session }: Turn): Promise<boolean> {
  const { person, policy, replyTo, channelId } = session.head;
  const { conversation } = replyTo;
  const authors = policy.history === "none" ? [] : authorsShown(session.history);
  if (authors.includes(OUTSIDER)) return true;
  if (conversation.kind === "direct") return false;

  const account = parts.accounts.find(({ key }) => key === replyTo.account);
  for (const author of authors.filter((other) => other !== person)) {
    if (!account || author === UNLISTED || !isOn(channelId, author)) return true;
    const admission = await admissionOf(parts, account, {
      sender: { id: senderIdOf(channelId, author) },
      conversation,
    });
    if (admission.kind !== "admit" || !(admission.isOwner || admission.isAuthorized)) return true;
  }
  return false;
}

/** For a turn that sees guests. What a tool of the program's own will do is known only once `guarded` has stopped it. */
export function needsConfirmation({ checkpoint, resources, parts }: Turn, tool: string, input: unknown): boolean {
  if (input === undefined) return false;
  if (checkpoint.toConfirm?.includes(tool)) return true;
  if (tool === "run") return parts.registry.tools.some(isRunTool);
  if (tool === "schedule") return addingJob.safeParse(input).success;
  const path = isFileChange(tool) ? withPath.safeParse(input).data?.path : undefined;
  return path !== undefined && resources.guardedSpace().entersPrompt(path);
}

export const isFileChange = (tool: string) => tool === "write" || tool === "edit";

/** The context of a call that has not been confirmed. A sub-agent cannot be parked, so its calls name no `tool`. */
export function guarded(turn: Turn, context: SharedContext, tool?: string): SharedContext {
  function refuse(): never {
    if (tool === undefined || turn.session.head.policy.approver === "nobody") throw new Error(`${NEEDS} ${CANNOT_ASK}`);
    turn.amend({ toConfirm: [...new Set([...(turn.checkpoint.toConfirm ?? []), tool])] });
    throw new Error(`${NEEDS} ${ASK_AGAIN}`);
  }
  return {
    ...context,
    space: turn.resources.guardedSpace(refuse),
    jobs: { ...context.jobs, add: async () => refuse() },
  };
}
