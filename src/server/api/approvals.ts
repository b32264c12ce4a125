import type { Button } from "../../core/channel/messages.js";
import type { ChatMessage } from "./shapes.js";

export interface Approval {
  request: ChatMessage;
  approve: Button;
  deny: Button;
}

/** For a client that has its own way to ask. A request for approval is known by its buttons. */
export function approvalIn(request: ChatMessage): Approval | undefined {
  const button = (name: string) => request.buttons?.find(({ command }) => command.startsWith(`/${name} `));
  const [approve, deny] = [button("approve"), button("deny")];
  return approve && deny && { request, approve, deny };
}
