import type { ChannelType } from "../../core/channel/channel-type.js";
import { objectOr } from "../../core/config/tree.js";
import { readChat } from "./ids.js";
import { type Note, noteEach, type Section, sectionsIn } from "./notes.js";

const FILLED_IN = /\{\{/;

/** A mapping becomes a hook if it has one path, and sends the model's answer to one chat. */
export function convertHooks(written: unknown, types: readonly ChannelType[], note: Note): Section {
  const { enabled, token, mappings, internal, maxBodyBytes: maxBytes, ...rest } = objectOr(written);
  noteEach({ internal }, ["hooks"], note, "those are OpenClaw's code. In Natter a plugin does that.");
  if (enabled !== true) {
    noteEach({ token, mappings, ...rest }, ["hooks"], note, "hooks were off.");
    return {};
  }
  noteEach(rest, ["hooks"], note);
  note(["hooks"], "Natter has no /hooks/wake or /hooks/agent. It serves the hooks that it lists, on its own port.");

  const hooks: Section = {};
  for (const [i, mapping] of sectionsIn(mappings).entries()) {
    const path = ["hooks", "mappings", i];
    const { id, name, action, deliver, match, channel, to, messageTemplate: prompt, ...others } = mapping;
    const hook = String(objectOr(match).path).replace(/^\/+|\/+$/g, "");
    const type = types.find((type) => type.id === channel);
    const refusal = hook in hooks ? "an earlier mapping has its path." : whyLeftOut(mapping);
    if (refusal || !type) {
      note(path, refusal ?? "it names no channel that is carried over.");
      continue;
    }
    noteEach(others, path, note);
    if (FILLED_IN.test(String(prompt))) {
      note([...path, "messageTemplate"], "nothing in it is filled in. The model gets the whole body beside it.");
    }
    const chat = readChat(type, to);
    hooks[hook] = { token, to: `${type.id}:${chat.id}`, thread: chat.thread, prompt, maxBytes };
  }
  return hooks;
}

function whyLeftOut({ match, action = "agent", transform, deliver, to }: Section): string | undefined {
  const { path, source } = objectOr(match);
  if (path === undefined || source !== undefined) return "a hook in Natter is chosen by its path alone.";
  if (transform) return "its transform is OpenClaw's code.";
  const postsInOneChat = action === "agent" && deliver !== false && to !== undefined && !FILLED_IN.test(String(to));
  return postsInOneChat ? undefined : "a hook in Natter answers in one chat that it names.";
}
