import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { args, die, hasSession, isOld, isSignedOut, must, newSession, perform, print, recorded } from "./stage.mjs";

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
    "system-prompt-snapshot": value,
    "permission-mode": value,
    model: value,
    effort: value,
    resume: value,
  },
});
if (isOld && values["system-prompt-snapshot"]) die("error: unknown option '--system-prompt-snapshot'");
must(values.print && values.verbose, "stream-json needs --print and --verbose");
must(values["input-format"] === "stream-json" && values["output-format"] === "stream-json", "another format");
must([undefined, "low", "medium", "high", "xhigh", "max"].includes(values.effort), `--effort ${values.effort}`);
if (values.resume && !hasSession(values.resume)) die(`No conversation found with session ID: ${values.resume}`);

const { type, message } = JSON.parse(await readAll(process.stdin));
must(type === "user" && message.role === "user", "input that is no user message");

const session_id = values.resume ?? newSession();
const emit = (event) => print({ session_id, parent_tool_use_id: null, ...event });
const usage = (calls) => ({
  input_tokens: 100 * calls,
  cache_read_input_tokens: 900 * calls,
  cache_creation_input_tokens: 0,
  output_tokens: 20 * calls,
});
// A message has the counts of its opening, when the output is not yet known.
const opening = { ...usage(1), output_tokens: 1 };
const say = (block, more, id = randomUUID()) =>
  emit({ type: "assistant", message: { id, role: "assistant", content: [block], usage: opening }, ...more });
const stream = (event) => values["include-partial-messages"] && emit({ type: "stream_event", event });
const write = (kind, words) => {
  stream({ type: "content_block_delta", delta: { type: `${kind}_delta`, [kind]: words } });
  say({ type: kind, [kind]: words });
};

let calls = 0;
const openCall = () => stream({ type: "message_start", message: { usage: opening } });
const closeCall = () => {
  calls += 1;
  stream({ type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 20 } });
};

let hasLeftWork = false;
const voice = {
  nothing: () => stream({ type: "content_block_delta", delta: { type: "text_delta", text: "" } }),
  text: (words) => hasLeftWork || write("text", words),
  reasoning: (words) => write("thinking", words),
  command({ id, command, output, failed }) {
    say({ type: "tool_use", id, name: "Bash", input: { command } });
    closeCall();
    const result = { type: "tool_result", tool_use_id: id, content: output, is_error: failed };
    emit({ type: "user", message: { role: "user", content: [result] } });
    openCall();
  },
  /** A sub-agent runs in the background unless that is turned off, and the result then comes without its findings. */
  delegate() {
    hasLeftWork = process.env.CLAUDE_CODE_DISABLE_BACKGROUND_TASKS !== "1";
    for (const text of ["One block", "and another"]) say({ type: "text", text }, { parent_tool_use_id: "t1" }, "inner");
  },
};

emit({ type: "system", subtype: "init", model: values.model });
openCall();
const given = readFileSync(values["append-system-prompt-file"], "utf8");
const run = {
  prompt: message.content.at(-1).text,
  instructions:
    values["system-prompt-snapshot"] === "off" ? given : recorded(session_id, values.resume ? undefined : given),
  session: session_id,
  isResumed: Boolean(values.resume),
};
const failure = isSignedOut ? "Not logged in · Please run /login" : await perform(run, voice);
if (failure) say({ type: "text", text: failure }, { error: isSignedOut ? "authentication_failed" : "unknown" });
else closeCall();
emit({
  type: "result",
  subtype: "success",
  is_error: Boolean(failure),
  result: failure ?? "",
  usage: usage(calls),
});
process.exitCode = failure ? 1 : 0;
