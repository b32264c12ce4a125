import { clipLine } from "../../base/text.js";
import { pause } from "../../base/time.js";
import { definePlugin } from "../../core/plugin/plugin.js";
import { defineProvider, type ModelReply, type ModelRequest } from "../../core/provider/provider.js";
import { makeUsage } from "../../core/provider/usage.js";
import { estimatePrompt, estimateTokens } from "./tokens.js";

const DEMO_PROVIDER = "demo";
export const DEMO_MODEL = `${DEMO_PROVIDER}/offline`;

const WORD_DELAY_MS = 12;

/** A scripted model that needs no key and no network, so that every directive can be tried. It labels each answer. */
export const demoProvider = defineProvider({
  id: DEMO_PROVIDER,
  describeModel: () => ({ reasoning: true, contextWindow: 32_000, cost: { input: 0, output: 0 } }),
  hasFastRoute: () => true,
  call: async (request) => stream(request, compose(request)),
});

/** Gives `/trace on` something to show. */
export const demoTrace = definePlugin({
  name: "Demo",
  setup: (api) => api.beforeTurn(({ model, text, trace }) => trace(`passed ${text.length} characters to ${model}`)),
});

type Script = Pick<ModelReply, "text" | "reasoning" | "toolCalls">;

function compose({ messages, tools, thinking, fast }: ModelRequest): Script {
  const said = clipLine(messages.findLast(({ role }) => role === "user")?.text.replace(/^\[.*\]\n/gm, "") ?? "", 200);
  const path = /[\w./-]+\.[a-z]\w*/i.exec(said)?.[0] ?? ".";
  const reason = (text: string) => (thinking === "off" ? "" : text);
  const last = messages.at(-1);

  if (last?.role !== "tool" && tools.some(({ name }) => name === "read")) {
    const toolCalls = [{ id: `demo_${messages.length}`, name: "read", arguments: JSON.stringify({ path }) }];
    return { text: "", toolCalls, reasoning: reason("I only follow a script. It has me look at my files first.") };
  }

  const found =
    last?.role === "tool"
      ? ` I looked ${path === "." ? "in my folder" : `at \`${path}\``} and found: ${clipLine(last.text, 120)}`
      : "";
  return {
    toolCalls: [],
    reasoning: reason("Now I can echo the message, with the settings that I was given."),
    text:
      `**[Demo model, not an AI]** You said: “${said}”.${found}\n\n` +
      `Thinking is ${thinking} and fast mode is ${fast ? "on" : "off"}. ` +
      "Try `/verbose on`, `/reasoning on`, `/usage full` or `/help`.",
  };
}

async function stream(request: ModelRequest, script: Script): Promise<ModelReply> {
  for (const part of ["reasoning", "text"] as const) {
    for (const word of script[part].match(/\S+\s*/g) ?? []) {
      if (!request.fast) await pause(WORD_DELAY_MS, request.signal);
      request.signal.throwIfAborted();
      request.onDelta({ [part]: word });
    }
  }
  const usage = makeUsage({
    input: estimatePrompt(request).total,
    output: estimateTokens(script.reasoning + script.text),
  });
  return { ...script, usage, ending: "complete" };
}
