import { type Approval, awaitedApprovals, sessionThatAsked } from "../../state/sessions/approval.js";
import { loadSession, type Session } from "../../state/sessions/session.js";
import { wordAt } from "../directives/scan.js";
import type { AdmittedMessage, Command } from "./command.js";

/** A button names the question that it belongs to. Typed without a name, the command answers the one that waits here. */
function answering(name: string, isApproved: boolean): Command {
  return {
    name,
    takes: "text",
    // Each request says who may answer it, and a guest can be among them.
    openTo: "everyone",
    async run(request) {
      const { parts, message, person, rights, texts, text } = request;
      const named = wordAt(text.trim(), 0)?.word.toLowerCase();
      const session = await sessionOf(request, named);
      const mayAnswer = ({ people }: Approval) => (people ? people.includes(person) : rights.isOwner);

      const awaited = awaitedApprovals(session, parts.store.now());
      const meant = awaited.filter(({ id }) => id === (named ?? id));
      const answerable = awaited.filter((each) => mayAnswer(each) && wasAskedHere(request, session, each));
      const [approval, another] = answerable.filter((each) => meant.includes(each));
      if (approval && another) return texts.approval.nameOne;
      if (!approval) {
        // A press that gets a reply counts as used, and its channel would take the buttons from the approver.
        if (meant.length > 0 && !meant.some(mayAnswer)) return message.native ? undefined : texts.directive.notAllowed;
        return answerable[0] ? texts.approval.anotherWaiting(answerable[0].id) : texts.approval.noneWaiting;
      }
      return {
        reply: isApproved ? texts.approval.approved : texts.approval.denied,
        answer: { session: session.key, approval, verdict: { approvalId: approval.id, isApproved, by: person } },
      };
    },
  };
}

async function sessionOf({ parts: { store }, session }: AdmittedMessage, id: string | undefined): Promise<Session> {
  const key = id && /^[0-9a-f]{8}$/.test(id) ? await sessionThatAsked(store, id) : undefined;
  return key === undefined || key === session.key ? session : loadSession(store, key);
}

/** A direct chat that the bot opened is addressed by the person's id, and the platform may give it another. */
function wasAskedHere({ account, message, session }: AdmittedMessage, asking: Session, { askedIn }: Approval): boolean {
  if (!askedIn) return asking.key === session.key;
  const { conversation, sender } = message;
  const ids = conversation.kind === "direct" ? [conversation.id, sender.id] : [conversation.id];
  return askedIn.account === account && ids.includes(askedIn.conversation.id);
}

export const approve = answering("approve", true);
export const deny = answering("deny", false);
