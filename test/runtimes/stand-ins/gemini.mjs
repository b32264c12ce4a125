import { readFileSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { args, die, hasSession, isSignedOut, must, newSession, perform, print } from "./stage.mjs";

const [flag, value] = [{ type: "boolean" }, { type: "string" }];
const { values } = parseArgs({
  args,
  options: { "skip-trust": flag, "output-format": value, "approval-mode": value, model: value, resume: value },
});
must(["json", "stream-json"].includes(values["output-format"]), "another format");
if (!values["skip-trust"]) die("Gemini CLI is not running in a trusted directory.", 55);
if (isSignedOut) die("Please set an Auth method in your settings.json or specify GEMINI_API_KEY", 41);
if (values.resume && !hasSession(values.resume)) {
  die(`Error resuming session: Invalid session identifier "${values.resume}".`, 42);
}

const isStream = values["output-format"] === "stream-json";
const emit = (event) => isStream && print({ ...event, timestamp: new Date().toISOString() });
const prompt = await readAll(process.stdin);
const session_id = values.resume ?? newSession();

let calls = 1;
let response = "";
const voice = {
  text(content) {
    response += content;
    emit({ type: "message", role: "assistant", content, delta: true });
  },
  nothing: () => voice.text(""),
  reasoning() {},
  command({ id: tool_id, command, output, failed }) {
    calls += 1;
    emit({ type: "tool_use", tool_id, tool_name: "run_shell_command", parameters: { command } });
    const error = failed ? { type: "execution_failed", message: output } : undefined;
    emit({ type: "tool_result", tool_id, status: failed ? "error" : "success", output, error });
  },
};

console.log("Loaded cached credentials.");
emit({ type: "init", session_id, model: values.model });
emit({ type: "message", role: "user", content: prompt });
const instructions = readFileSync(process.env.GEMINI_SYSTEM_MD, "utf8");
const failure = await perform({ prompt, instructions, session: session_id, isResumed: Boolean(values.resume) }, voice);
const error = failure && { type: "Error", message: failure };

// Of the 20 output tokens in each call, 5 are thoughts, which only the total includes.
const [prompted, cached, candidates, total] = [1000, 900, 15, 1020].map((count) => (failure ? 0 : count * calls));
const stats = { total_tokens: total, input_tokens: prompted, output_tokens: candidates, cached };
emit({ type: "result", status: failure ? "error" : "success", error, stats });

const models = {
  [values.model]: { api: { totalRequests: calls }, tokens: { prompt: prompted, candidates, cached, total } },
};
if (!isStream) console.log(JSON.stringify({ session_id, response, error, stats: { models } }, null, 2));
process.exitCode = failure ? 1 : 0;
