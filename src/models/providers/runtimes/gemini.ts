import { z } from "zod";
import { readJson } from "../../../base/json.js";
import { makeUsage } from "../../../core/provider/usage.js";
import { type Driver, type ProgramEvent, tokens } from "./driver.js";
import { programFailure } from "./failure.js";
import { geminiVariables } from "./gemini-env.js";
import { type Program, withInstructionsFile, withProgram } from "./process.js";

/** The exit statuses for a bad login, bad input, bad settings and an untrusted folder. */
const START_UP_FAILURES = [41, 42, 52, 55];

/** The program takes `@name` for files to include, unless a backslash comes first. The model sees that backslash. */
const escapeAts = (text: string) => text.replaceAll("@", "\\@");
const ABOUT_ESCAPES =
  "In the user's messages, a backslash has been put before each @. Read them as if it were not there.";

const error = z.object({ type: z.string().default(""), message: z.string() });

const stats = z.object({
  total_tokens: tokens,
  input_tokens: tokens,
  output_tokens: tokens,
  cached: tokens,
  input: z.number().optional(),
});

const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({ type: z.literal("tool_use"), tool_id: z.string(), tool_name: z.string(), parameters: z.looseObject({}) }),
  z.object({
    type: z.literal("tool_result"),
    tool_id: z.string(),
    status: z.string(),
    output: z.string().optional(),
    error: error.optional(),
  }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("result"), status: z.string(), error: error.optional(), stats: stats.optional() }),
]);

const modelStats = z.object({
  api: z.object({ totalRequests: tokens }),
  tokens: z.object({ prompt: tokens, candidates: tokens, cached: tokens, total: tokens }),
});

const document = z.object({
  session_id: z.string().optional(),
  response: z.string().optional(),
  error: error.optional(),
  stats: stats.extend({ models: z.record(z.string(), modelStats).catch({}) }).optional(),
});

export const runGemini: Driver = (run) =>
  withInstructionsFile(`${run.instructions}\n\n${ABOUT_ESCAPES}`, async function* (instructionsFile) {
    const { args: configured, output } = run.backends["google-gemini-cli"];
    const args = [
      ...configured,
      ...["--skip-trust", "--output-format", output, "--model", run.model.id],
      ...(run.sessionId ? ["--resume", run.sessionId] : []),
    ];
    const env = { GEMINI_SYSTEM_MD: instructionsFile };
    const defaults = await geminiVariables(run);

    yield* withProgram(run, { program: "google-gemini-cli", args, env, defaults }, (program) => {
      program.write(escapeAts(run.text));
      program.endInput();
      return output === "json" ? readDocument(program) : readStream(program);
    });
  });

async function* readStream(program: Program): AsyncGenerator<ProgramEvent, void> {
  let passage = "";
  let complaint = "";
  let calls = 1;
  let previous = "";

  for await (const line of program.lines) {
    const read = readJson(line, event);
    if (!read) continue;
    if (passage && (read.type === "tool_use" || read.type === "result")) {
      yield { type: "passage", text: passage };
      passage = "";
    }

    switch (read.type) {
      case "init":
        yield { type: "session", id: read.session_id };
        break;
      case "message":
        passage += read.content;
        yield { type: "delta", text: read.content };
        break;
      case "tool_use":
        yield { type: "tool_start", id: read.tool_id, name: read.tool_name, input: read.parameters };
        break;
      case "tool_result": {
        if (previous !== "tool_result") calls += 1;
        const text = read.error?.message ?? read.output ?? "";
        yield { type: "tool_end", id: read.tool_id, text, failed: read.status !== "success" };
        break;
      }
      case "error":
        complaint = read.message;
        break;
      case "result":
        if (read.stats) yield* toUsageEvents(read.stats, calls);
        if (read.status === "success") return;
        throw programFailure(read.error ? `${read.error.type} ${read.error.message}` : complaint);
    }
    previous = read.type;
  }
  throw programFailure((await program.exit()).detail);
}

async function* readDocument(program: Program): AsyncGenerator<ProgramEvent, void> {
  let output = "";
  for await (const line of program.lines) if (output || line.startsWith("{")) output += `${line}\n`;
  const read = readJson(output, document);

  if (read?.stats) {
    const models = Object.values(read.stats.models);
    if (models.length === 0) yield* toUsageEvents(read.stats, 1);
    // The busiest model goes last: the others only route and classify.
    for (const { api, tokens } of models.sort((a, b) => a.tokens.prompt - b.tokens.prompt)) {
      const { prompt, candidates, cached, total } = tokens;
      const counts = { input_tokens: prompt, output_tokens: candidates, cached, total_tokens: total };
      yield* toUsageEvents(counts, Math.max(1, api.totalRequests));
    }
  }
  if (read?.session_id) yield { type: "session", id: read.session_id };
  if (read?.response !== undefined && !read.error) return yield { type: "passage", text: read.response };

  // This format reports no tool calls, so after any other failure the program may already have acted.
  const { status, detail } = await program.exit();
  if (!START_UP_FAILURES.includes(status ?? 0)) yield { type: "unseen_work" };
  throw programFailure(read?.error ? `${read.error.type} ${read.error.message}` : detail);
}

/**
 * The program gives only totals, so each call gets an even share. One call with the total could be priced as a long
 * prompt.
 */
function toUsageEvents(counts: z.output<typeof stats>, calls: number): ProgramEvent[] {
  const { cached: cacheRead, input = Math.max(0, counts.input_tokens - cacheRead) } = counts;
  // Thinking is counted in the total alone, and billed as output.
  const output = Math.max(counts.output_tokens, counts.total_tokens - input - cacheRead);
  return Array.from({ length: calls }, (_, i) => {
    const share = (total: number) => Math.floor((total * (i + 1)) / calls) - Math.floor((total * i) / calls);
    const usage = makeUsage({ input: share(input), output: share(output), cacheRead: share(cacheRead) });
    return { type: "usage", usage };
  });
}
