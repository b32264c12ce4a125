import { z } from "zod";
import { DAY_MS } from "../../base/time.js";
import { defineTool } from "../../core/tool/tool.js";

export const sessionStatus = defineTool({
  name: "session_status",
  emoji: "📊",
  description: "This chat's model, context used, last cost, settings and budget left.",
  input: z.object({}),
  repeatable: true,
  run: (_, { status }) => status(),
});

export const sessionsSpawn = defineTool({
  name: "sessions_spawn",
  emoji: "🧩",
  description:
    "Give a large, separable task to a sub-agent and get its report. " +
    "It has your files and tools but cannot see this chat, so put all it needs in task.",
  input: z.object({ task: z.string().trim().min(1), label: z.string().optional() }),
  summarize: ({ task, label }) => label || task,
  // The turn's own time limit comes first.
  timeoutMs: DAY_MS,
  run: ({ task }, { delegate, signal }) => delegate.spawn(task, signal),
});
