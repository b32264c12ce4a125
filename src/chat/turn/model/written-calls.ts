import { ModelFailure } from "../../../core/provider/failure.js";
import type { Model, ModelReply, Prompt } from "../../../core/provider/provider.js";
import { readArguments } from "../../../models/providers/messages.js";
import { runtimeOf } from "../../../models/providers/runtimes/routing.js";
import { beforeBareCall } from "../../reply/bare-calls.js";
import type { Turn } from "../turn.js";
import { toEntry } from "./reply-entry.js";

type PromptFor = (model: Model) => Prompt;

const CORRECTION =
  "[Your last reply had a tool call written as text. It was not run or shown. " +
  "Use the tool-calling interface, or answer in words. Put any call that you only quote in a code block.]";

const ADVICE =
  "The server is not parsing this model's calls. Start llama.cpp with --jinja and the model's own chat template, or vLLM " +
  'with --enable-auto-tool-choice and the model\'s --tool-call-parser. On Ollama, use api: "ollama" and a model whose template has tools.';

/**
 * Gets a reply as a history keeps it. A tool call that is written as text is never run, as the model may be echoing a
 * web page. The model is asked once more, and a second such reply is a failure.
 */
export async function askForEntry(
  turn: Turn,
  { prompt, ask, hasSpoken }: { prompt: PromptFor; ask(prompt: PromptFor): Promise<ModelReply>; hasSpoken: boolean },
) {
  for (const promptNow of [prompt, (model: Model) => withCorrection(prompt(model))]) {
    const reply = await ask(promptNow);
    // Read after the call, which may have fallen back to another model.
    const { model } = turn.settings.scope;
    const { entry, hadOrphanClose, hadCall } = toEntry(reply, model, { hasSpoken });
    const left = withoutBareCall(entry.text, () => prompt(model));
    entry.text = left ?? entry.text;

    // An installed program has run its own tools by now, and would run them again.
    const mayAskAgain = reply.ending === "complete" && runtimeOf(turn.parts.config, model.ref) === "embedded";
    const isBotched = (hadCall || left !== undefined) && entry.toolCalls.length === 0;
    if (!isBotched || !mayAskAgain) return { entry, hadOrphanClose, ending: reply.ending };
    turn.session.noteCall(entry);
  }

  const cause = `${turn.settings.scope.model.ref} wrote a tool call as text twice, and it was not run. ${ADVICE}`;
  turn.parts.log.warn(cause);
  throw new ModelFailure("tool_call_as_text", cause);
}

/** What is left of an answer that has a call as bare JSON, or `undefined` if it has none. */
function withoutBareCall(answer: string, prompt: () => Prompt): string | undefined {
  const isTool = (name: unknown) => prompt().tools.some((tool) => tool.name === name);
  // A call that is the whole answer may have its keys in any order.
  const json = readArguments(answer);
  return json && (json.arguments ?? json.parameters) && isTool(json.name) ? "" : beforeBareCall(answer, isTool);
}

/** Many templates refuse two user messages in a row. */
function withCorrection(prompt: Prompt): Prompt {
  const last = prompt.messages.at(-1);
  if (!last || last.role === "assistant") return prompt;
  return { ...prompt, messages: prompt.messages.with(-1, { ...last, text: `${last.text}\n\n${CORRECTION}` }) };
}
