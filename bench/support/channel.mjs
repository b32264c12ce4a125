import { randomUUID } from "node:crypto";
import { renderPlainText } from "../../dist/src/index.js";

/** A channel with no platform behind it. `say` hands in a person's direct message, and `onSend` gets each reply. */
export function benchChannel(settings, onSend) {
  let receive;
  const channel = {
    id: "bench",
    settings,
    format: { maxLength: 4096, render: renderPlainText },
    start(context) {
      receive = context.receive;
    },
    send: (message) => void onSend(message),
  };
  const say = (person, text, id = randomUUID()) =>
    receive({ id, conversation: { id: person, kind: "direct" }, sender: { id: person }, text });
  return { channel, say };
}
