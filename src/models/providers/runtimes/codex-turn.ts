import { z } from "zod";
import type { ProgramTool } from "../../../core/provider/program-host.js";
import { makeUsage } from "../../../core/provider/usage.js";
import { type ProgramEvent, tokens } from "./driver.js";
import { programFailure } from "./failure.js";

const texts = z.array(z.string()).catch([]);
const tool = { id: z.string(), status: z.string().default("completed") };

const item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agentMessage"), text: z.string() }),
  z.object({ type: z.literal("reasoning"), summary: texts, content: texts }),
  z.object({
    type: z.literal("commandExecution"),
    ...tool,
    command: z.string(),
    aggregatedOutput: z.string().nullish(),
  }),
  z.object({
    type: z.literal("fileChange"),
    ...tool,
    changes: z.array(z.object({ path: z.string(), diff: z.string() })),
  }),
  z.object({ type: z.literal("webSearch"), ...tool, query: z.string() }),
  z.object({ type: z.literal("imageView"), ...tool, path: z.string() }),
  z.object({ type: z.literal("collabAgentToolCall"), ...tool, tool: z.string(), prompt: z.string().nullish() }),
  z.object({
    type: z.literal("mcpToolCall"),
    ...tool,
    tool: z.string(),
    arguments: z.looseObject({}).catch({}),
    result: z.object({ content: z.array(z.object({ text: z.string().default("") })) }).nullish(),
    error: z.object({ message: z.string() }).nullish(),
  }),
]);

type Item = z.output<typeof item>;
type ToolItem = Extract<Item, { id: string }>;

const count = z.object({
  threadId: z.string(),
  turnId: z.string(),
  tokenUsage: z.object({
    total: z.object({ totalTokens: tokens }),
    last: z.object({
      inputTokens: tokens,
      cachedInputTokens: tokens,
      cacheWriteInputTokens: tokens,
      outputTokens: tokens,
    }),
  }),
});

const notice = <const Method extends string[], Shape extends z.ZodRawShape>(methods: Method, params: Shape) =>
  z.object({ method: z.literal(methods), params: z.object({ threadId: z.string(), ...params }) });

const notification = z.discriminatedUnion("method", [
  notice(["item/started", "item/completed"], { item }),
  notice(["item/agentMessage/delta"], { delta: z.string() }),
  notice(["item/reasoning/summaryTextDelta", "item/reasoning/textDelta"], { delta: z.string() }),
  notice(["item/reasoning/summaryPartAdded"], { summaryIndex: z.number() }),
  notice(["thread/tokenUsage/updated"], count.shape),
  notice(["turn/started", "turn/completed"], {
    turn: z.object({
      id: z.string(),
      status: z.string(),
      error: z.object({ message: z.string(), codexErrorInfo: z.unknown().optional() }).nullish(),
    }),
  }),
]);

/** Reads the app server's notifications for one turn of one thread. Of a sub-agent's thread, only usage counts. */
export class CodexTurn {
  isComplete = false;
  readonly #threadId: string;
  readonly #servedTier: string | undefined;
  /** The turns that have begun in this run, on any thread. */
  readonly #turnIds = new Set<string>();
  readonly #totalsByThread = new Map<string, number>();

  constructor(threadId: string, servedTier: string | undefined) {
    this.#threadId = threadId;
    this.#servedTier = servedTier;
  }

  read(message: unknown): ProgramEvent[] {
    const read = notification.safeParse(message).data;
    if (read?.method === "turn/started") this.#turnIds.add(read.params.turn.id);
    if (read?.method === "thread/tokenUsage/updated") return this.#count(read.params);
    if (read?.params.threadId !== this.#threadId) return [];

    switch (read.method) {
      case "turn/started":
        return [];
      case "turn/completed": {
        const { status, error } = read.params.turn;
        this.isComplete = true;
        if (status === "completed") return [];
        throw programFailure(error ? `${error.message} (${JSON.stringify(error.codexErrorInfo)})` : `turn ${status}`);
      }
      case "item/agentMessage/delta":
        return [{ type: "delta", text: read.params.delta }];
      case "item/reasoning/summaryTextDelta":
      case "item/reasoning/textDelta":
        return [{ type: "delta", reasoning: read.params.delta }];
      case "item/reasoning/summaryPartAdded":
        return read.params.summaryIndex > 0 ? [{ type: "delta", reasoning: "\n\n" }] : [];
      case "item/started":
        return "id" in read.params.item ? [toolStart(read.params.item)] : [];
      case "item/completed":
        return [completion(read.params.item)];
    }
  }

  /** A resumed thread replays its last count, and a change in the rate limits repeats it. */
  #count({ threadId, turnId, tokenUsage: { total, last } }: z.output<typeof count>): ProgramEvent[] {
    const isNew = this.#turnIds.has(turnId) && total.totalTokens !== this.#totalsByThread.get(threadId);
    this.#totalsByThread.set(threadId, total.totalTokens);
    if (!isNew) return [];

    const { cachedInputTokens: cacheRead, cacheWriteInputTokens: cacheWrite, outputTokens: output } = last;
    const input = Math.max(0, last.inputTokens - cacheRead - cacheWrite);
    const usage = { ...makeUsage({ input, output, cacheRead, cacheWrite }), servedTier: this.#servedTier };
    return [{ type: threadId === this.#threadId ? "usage" : "side_usage", usage }];
  }
}

function toolStart(started: ToolItem): ProgramEvent {
  const { name, input } = describe(started);
  return { type: "tool_start", id: started.id, name, input };
}

function completion(done: Item): ProgramEvent {
  if (done.type === "agentMessage") return { type: "passage", text: done.text };
  if (done.type === "reasoning") return { type: "passage", reasoning: [...done.summary, ...done.content].join("\n\n") };
  return { type: "tool_end", id: done.id, text: describe(done).output ?? "", failed: done.status !== "completed" };
}

function describe(call: ToolItem): ProgramTool & { output?: string | null } {
  switch (call.type) {
    case "commandExecution":
      return { name: "shell", input: { command: call.command }, output: call.aggregatedOutput };
    case "fileChange": {
      const path = call.changes.map((change) => change.path).join(", ");
      return { name: "edit", input: { path }, output: call.changes.map(({ diff }) => diff).join("\n") };
    }
    case "webSearch":
      return { name: "web_search", input: { query: call.query } };
    case "imageView":
      return { name: "view_image", input: { path: call.path } };
    case "collabAgentToolCall":
      return { name: call.tool, input: { prompt: call.prompt } };
    case "mcpToolCall": {
      const output = call.error?.message ?? call.result?.content.map(({ text }) => text).join("\n");
      return { name: call.tool, input: call.arguments, output };
    }
  }
}
