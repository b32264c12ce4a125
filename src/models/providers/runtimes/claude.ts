import { z } from "zod";
import { readJson } from "../../../base/json.js";
import type { ThinkingLevel } from "../../../core/provider/thinking.js";
import { ClaudeMeter, claudeUsage } from "./claude-usage.js";
import type { Driver, ProgramEvent, ProgramRun } from "./driver.js";
import { programFailure } from "./failure.js";
import { type Program, withInstructionsFile, withProgram } from "./process.js";

const block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("thinking"), thinking: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.looseObject({}) }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: z.union([z.string(), z.array(z.object({ text: z.string().default("") }))]).catch(""),
    is_error: z.boolean().catch(false),
  }),
]);

/** Set on what a sub-agent says and does. */
const parent_tool_use_id = z.string().nullish();

const streamed = z.object({
  type: z.literal("stream_event"),
  parent_tool_use_id,
  event: z.discriminatedUnion("type", [
    z.object({ type: z.literal("message_start"), message: z.object({ usage: claudeUsage }) }),
    z.object({ type: z.literal("message_delta"), usage: claudeUsage }),
    z.object({
      type: z.literal("content_block_delta"),
      delta: z.object({ text: z.string().optional(), thinking: z.string().optional() }),
    }),
  ]),
});

const said = z.object({
  type: z.literal(["assistant", "user"]),
  parent_tool_use_id,
  error: z.string().nullish(),
  message: z.object({
    id: z.string().optional(),
    model: z.string().optional(),
    content: z.array(block.optional().catch(undefined)),
    usage: claudeUsage.nullish(),
  }),
});

const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), subtype: z.literal("init"), session_id: z.string() }),
  streamed,
  said,
  z.object({
    type: z.literal("result"),
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().nullish(),
    errors: z.array(z.string()).catch([]),
    usage: claudeUsage.nullish(),
  }),
]);

export const runClaude: Driver = (run) =>
  withInstructionsFile(run.instructions, (instructionsFile) => {
    const args = [
      ...withEffort(run.backends["claude-cli"].args, run.thinking),
      ...["--print", "--verbose", "--include-partial-messages"],
      ...["--input-format", "stream-json", "--output-format", "stream-json"],
      ...["--model", run.model.id, "--append-system-prompt-file", instructionsFile],
      // By default a resumed session keeps the system prompt that it began with.
      ...(run.sessionId ? ["--resume", run.sessionId, "--system-prompt-snapshot", "off"] : []),
    ];
    const env = {
      // By default it gives its result while sub-agents are still at work, and they would end with the turn.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      ...(run.thinking === "off" && { MAX_THINKING_TOKENS: "0" }),
    };
    return withProgram(run, { program: "claude-cli", args, env }, (program) => converse(program, run));
  });

function withEffort(configured: string[], level: ThinkingLevel): string[] {
  if (level === "off") return configured;
  const rest = configured.filter((arg, i) => !/^--effort(=|$)/.test(arg) && configured[i - 1] !== "--effort");
  return level === "adaptive" ? rest : [...rest, "--effort", level === "minimal" ? "low" : level];
}

async function* converse(program: Program, { text, images }: ProgramRun): AsyncGenerator<ProgramEvent, void> {
  const content = [
    ...images.map(({ mediaType, base64 }) => ({
      type: "image",
      source: { type: "base64", media_type: mediaType, data: base64 },
    })),
    { type: "text", text },
  ];
  program.write(`${JSON.stringify({ type: "user", message: { role: "user", content }, parent_tool_use_id: null })}\n`);
  program.endInput();

  const meter = new ClaudeMeter();
  let errorCode = "";

  for await (const line of program.lines) {
    const read = readJson(line, event);
    switch (read?.type) {
      case "system":
        yield { type: "session", id: read.session_id };
        break;
      case "stream_event":
        if (!read.parent_tool_use_id) yield* readStreamed(read, meter);
        break;
      case "assistant":
      case "user":
        // An API error comes as if the assistant had said it.
        if (read.error) errorCode = read.error;
        else yield* readSaid(read, meter);
        break;
      case "result":
        if (read.usage) yield* meter.remainderOf(read.usage);
        if (!read.is_error && read.subtype === "success") return;
        throw programFailure([read.subtype, errorCode, read.result, ...read.errors].join(" "));
    }
  }
  throw programFailure((await program.exit()).detail);
}

function readStreamed({ event }: z.output<typeof streamed>, meter: ClaudeMeter): ProgramEvent[] {
  switch (event.type) {
    case "message_start":
      meter.openCall(event.message.usage);
      return [];
    case "content_block_delta":
      return [{ type: "delta", text: event.delta.text, reasoning: event.delta.thinking }];
    case "message_delta":
      return [meter.closeCall(event.usage)];
  }
}

function readSaid({ type, parent_tool_use_id, message }: z.output<typeof said>, meter: ClaudeMeter): ProgramEvent[] {
  const events = message.content.flatMap((part) => (part ? toEvent(part) : []));
  if (type === "assistant" && !parent_tool_use_id) return events;

  const { id, model: servedModel, usage } = message;
  const spent = id && usage ? meter.subAgentCall(id, { ...usage, servedModel }) : [];
  return [...spent, ...events.filter((event) => event.type !== "passage")];
}

function toEvent(part: z.output<typeof block>): ProgramEvent {
  switch (part.type) {
    case "text":
      return { type: "passage", text: part.text };
    case "thinking":
      return { type: "passage", reasoning: part.thinking };
    case "tool_use":
      return { type: "tool_start", id: part.id, name: part.name, input: part.input };
    case "tool_result": {
      const text = typeof part.content === "string" ? part.content : part.content.map(({ text }) => text).join("\n");
      return { type: "tool_end", id: part.tool_use_id, text, failed: part.is_error };
    }
  }
}
