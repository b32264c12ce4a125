import { readFileSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { args, die, hasSession, isSignedOut, must, newSession, perform, print } from "./stage.mjs";

const [flag, value] = [{ type: "boolean" }, { type: "string" }];
const { values } = parseArgs({
  args,
  options: {
    print: flag,
    verbose: flag,
    "include-partial-messages": flag,
    "input-format": value,
    "output-format": value,
    "append-system-prompt-file": value,
    "permission-mode": value,
    model: value,
    effort: value,
    resume: value,
  },
});
must(values.print && values.verbose, "stream-json needs --print and --verbose");
must(values["input-format"] === "stream-json" && values["output-format"] === "stream-json", "another format");
must([undefined, "low", "medium", "high", "xhigh", "max"].includes(values.effort), `--effort ${values.effort}`);
if (values.resume && !hasSession(values.resume)) die(`No conversation found with session ID: ${values.resume}`);

const { type, message } = JSON.parse(await readAll(process.stdin));
must(type === "user" && message.role === "user", "input that is no user message");

const session_id = values.resume ?? newSession();
const emit = (event) => print({ ...event, session_id, parent_tool_use_id: null });
const usage = (calls) => ({
  input_tokens: 100 * calls,
  cache_read_input_tokens: 900 * calls,
  cache_creation_input_tokens: 0,
  output_tokens: 20 * calls,
});
const say = (block, more) =>
  emit({ type: "assistant", message: { role: "assistant", content: [block], usage: usage(1) }, ...more });
const stream = (kind, words) => {
  const delta = { type: `${kind}_delta`, [kind]: words };
  if (values["include-partial-messages"]) emit({ type: "stream_event", event: { type: "content_block_delta", delta } });
  say({ type: kind, [kind]: words });
};

let calls = 1;
const voice = {
  text: (words) => stream("text", words),
  reasoning: (words) => stream("thinking", words),
  command({ id, command, output, failed }) {
    calls += 1;
    say({ type: "tool_use", id, name: "Bash", input: { command } });
    const result = { type: "tool_result", tool_use_id: id, content: output, is_error: failed };
    emit({ type: "user", message: { role: "user", content: [result] } });
  },
};

emit({ type: "system", subtype: "init", model: values.model });
const run = {
  prompt: message.content.at(-1).text,
  instructions: readFileSync(values["append-system-prompt-file"], "utf8"),
  session: session_id,
  isResumed: Boolean(values.resume),
};
const failure = isSignedOut ? "Not logged in · Please run /login" : await perform(run, voice);
if (failure) say({ type: "text", text: failure }, { error: isSignedOut ? "authentication_failed" : "unknown" });
emit({
  type: "result",
  subtype: "success",
  is_error: Boolean(failure),
  result: failure ?? "",
  usage: usage(failure ? 0 : calls),
});
process.exitCode = failure ? 1 : 0;
