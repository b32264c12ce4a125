import { types } from "node:util";
import { z } from "zod";
import { isOn } from "../channel/account.js";
import type { Tool } from "./tool.js";

const namedPeople = z.object({ people: z.array(z.string()).min(1), chat: z.string().regex(/^[^:]+:./) });

/** What is wrong with how a tool asks for approval. It would otherwise show only once somebody needed the tool. */
export function approvalFault({ needsApproval, approver = "owner" }: Tool): string | undefined {
  if (needsApproval !== undefined && (typeof needsApproval !== "function" || types.isAsyncFunction(needsApproval))) {
    return "Its needsApproval must be a function that is not async, such as () => true.";
  }
  if (approver === "owner" || approver === "sender") return undefined;
  if (!namedPeople.safeParse(approver).success) {
    return 'Its approver must be "owner", "sender" or such as { people: ["telegram:123"], chat: "telegram:-456" }.';
  }

  const [channelId = ""] = approver.chat.split(":");
  const stray = approver.people.find((person) => !isOn(channelId, person));
  return stray === undefined
    ? undefined
    : `Its approver "${stray}" must be on the chat's channel, as in ${channelId}:123.`;
}
