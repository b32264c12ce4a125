import { randomUUID } from "node:crypto";
import { defineChannel, renderPlainText } from "natter";

/** A channel with previews and files, on which Ann is a member. `previews` holds every one that was shown. */
export function deskChannel() {
  const desk = {
    sent: [],
    previews: [],
    context: undefined,
    receive: (fields) =>
      desk.context.receive({
        id: randomUUID(),
        conversation: { id: "ann", kind: "direct" },
        sender: { id: "ann" },
        ...fields,
      }),
    channel: defineChannel({
      id: "desk",
      settings: { allowFrom: ["ann"], pacing: false },
      format: { maxLength: 4000, render: renderPlainText },
      files: { maxBytes: 1000 },
      start: (context) => void (desk.context = context),
      send: ({ text }) => void desk.sent.push(text),
      preview: { isAvailable: () => true, show: ({ text }) => void desk.previews.push(text) },
    }),
  };
  return desk;
}
