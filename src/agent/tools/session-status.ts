import { z } from "zod";
import { defineTool } from "../../core/tool/tool.js";

export const sessionStatus = defineTool({
  name: "session_status",
  emoji: "📊",
  description: "This chat's model, context used, last cost, settings and budget left.",
  input: z.object({}),
  repeatable: true,
  run: (_, { status }) => status(),
});
