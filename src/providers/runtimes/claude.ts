import { z } from "zod";
import { makeUsage } from "../../usage/usage.js";
import type { ThinkingLevel } from "../thinking.js";
import { type Driver, type Job, type ProgramEvent, usageEvents } from "./driver.js";
import { programFailure } from "./failure.js";
import { type Program, readJson, withInstructionsFile, withProgram } from "./process.js";

const tokens = z.number().catch(0);
const usage = z
  .object({
    input_tokens: tokens,
    output_tokens: tokens,
    cache_read_input_tokens: tokens,
    cache_creation_input_tokens: tokens,
  })
  .transform((counts) =>
    makeUsage({
      input: counts.input_tokens,
      output: counts.output_tokens,
      cacheRead: counts.cache_read_input_tokens,
      cacheWrite: counts.cache_creation_input_tokens,
    }),
  );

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

const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), subtype: z.literal("init"), session_id: z.string() }),
  z.object({
    type: z.literal("stream_event"),
    parent_tool_use_id,
    event: z.object({ delta: z.object({ text: z.string().optional(), thinking: z.string().optional() }) }),
  }),
  z.object({
    type: z.literal(["assistant", "user"]),
    parent_tool_use_id,
    error: z.string().nullish(),
    message: z.object({ content: z.array(block.optional().catch(undefined)), usage: usage.nullish() }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().nullish(),
    errors: z.array(z.string()).catch([]),
    usage: usage.nullish(),
  }),
]);

export const runClaude: Driver = (job) =>
  withInstructionsFile(job, (instructionsFile) => {
    const args = [
      ...withEffort(job.backends["claude-cli"].args, job.thinking),
      ...["--print", "--verbose", "--include-partial-messages"],
      ...["--input-format", "stream-json", "--output-format", "stream-json"],
      ...["--model", job.model.id, "--append-system-prompt-file", instructionsFile],
      ...(job.sessionId ? ["--resume", job.sessionId] : []),
    ];
    const env = job.thinking === "off" ? { MAX_THINKING_TOKENS: "0" } : undefined;
    return withProgram(job, { program: "claude-cli", args, env }, (program) => converse(program, job));
  });

function withEffort(configured: string[], level: ThinkingLevel): string[] {
  if (level === "off") return configured;
  const rest = configured.filter((arg, i) => !/^--effort(=|$)/.test(arg) && configured[i - 1] !== "--effort");
  return level === "adaptive" ? rest : [...rest, "--effort", level === "minimal" ? "low" : level];
}

async function* converse(program: Program, { text, images }: Job): AsyncGenerator<ProgramEvent, void> {
  const content = [
    ...images.map(({ mediaType, base64 }) => ({
      type: "image",
      source: { type: "base64", media_type: mediaType, data: base64 },
    })),
    { type: "text", text },
  ];
  program.write(`${JSON.stringify({ type: "user", message: { role: "user", content }, parent_tool_use_id: null })}\n`);
  program.endInput();

  let lastCall: z.output<typeof usage> | undefined;
  let errorCode = "";

  for await (const line of program.lines) {
    const read = readJson(line, event);
    if (!read) continue;

    if (read.type === "result") {
      if (read.usage) yield* usageEvents(read.usage, lastCall ?? read.usage);
      if (!read.is_error && read.subtype === "success") return;
      throw programFailure([read.subtype, errorCode, read.result, ...read.errors].join(" "));
    }

    if (read.type === "system") yield { type: "session", id: read.session_id };
    else if (read.type === "stream_event") {
      const { text, thinking } = read.event.delta;
      if (!read.parent_tool_use_id) yield { type: "delta", text, reasoning: thinking };
    } else if (read.error) {
      // An API error comes as if the assistant had said it.
      errorCode = read.error;
    } else {
      const isOwnWords = read.type === "assistant" && !read.parent_tool_use_id;
      if (isOwnWords) lastCall = read.message.usage ?? lastCall;
      const events = read.message.content.flatMap((part) => (part ? toEvent(part) : []));
      yield* events.filter(({ type }) => isOwnWords || type !== "passage");
    }
  }
  throw programFailure((await program.exit()).detail);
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
