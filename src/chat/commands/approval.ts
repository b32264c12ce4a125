import { awaitedApproval } from "../../state/sessions/approval.js";
import { wordAt } from "../directives/scan.js";
import type { Command } from "./command.js";

/** A button names the question that it belongs to. Typed without a name, the command answers the one that waits. */
function answering(name: string, isApproved: boolean): Command {
  return {
    name,
    takes: "text",
    ownerOnly: true,
    run({ parts, rights, session, texts, text }) {
      if (!rights.isOwner) return { reply: texts.directive.notAllowed };

      const approval = awaitedApproval(session, parts.store.now());
      if (!approval) return { reply: texts.approval.noneWaiting };

      const named = wordAt(text.trim(), 0)?.word.toLowerCase() ?? approval.id;
      if (named !== approval.id) return { reply: texts.approval.anotherWaiting(approval.id) };
      return {
        reply: isApproved ? texts.approval.approved : texts.approval.denied,
        verdict: { approvalId: approval.id, isApproved },
      };
    },
  };
}

export const approve = answering("approve", true);
export const deny = answering("deny", false);
