import { readControlTokens } from "../../../agent/context/control-tokens.js";
import type { ModelRequest } from "../../../core/provider/provider.js";
import type { ModelStep } from "../steps.js";
import type { Turn } from "../turn.js";
import { askWithRepairs } from "./repair.js";
import { makeRoom, promptFor } from "./room.js";
import { askForEntry } from "./written-calls.js";

/** Gets the model's next reply, first making room in the window if there is none. The caller stores it. */
export async function askModel(turn: Turn): Promise<ModelStep> {
  await makeRoom(turn);
  const hasSpoken = turn.session.turnEntries.some(
    (entry) => entry.type === "assistant" && readControlTokens(entry.text).text !== "",
  );
  const { entry, ending, hadOrphanClose } = await askForEntry(turn, {
    prompt: (model) => promptFor(turn, model),
    ask: (prompt) => askWithRepairs(turn, { prompt, watch: ({ ref }) => watchReply(turn, ref) }),
    hasSpoken,
  });
  if (hadOrphanClose) await turn.live.rememberOrphanClose(entry.model);
  return { entry, ending };
}

/** Starts an attempt over, for the preview and for what `/stop` would keep. */
function watchReply({ live, session }: Turn, model: string): ModelRequest["onDelta"] {
  const preview = live.watch(model);
  const writing = { model, text: "" };
  session.writing = writing;
  return (delta) => {
    writing.text += delta.text ?? "";
    preview(delta);
  };
}
