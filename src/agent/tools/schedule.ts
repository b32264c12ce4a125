import { z } from "zod";
import type { JobSummary } from "../../core/tool/context.js";
import { defineTool } from "../../core/tool/tool.js";

const line = ({ id, when, prompt, addedBy }: JobSummary) =>
  `${id}${addedBy ? ` (by ${addedBy})` : ""}: ${when}: ${prompt}`;

// The description and the schema go out with every request, so the details are left to the refusals.
export const schedule = defineTool({
  name: "schedule",
  emoji: "⏰",
  description:
    "Reminders and recurring jobs. To add, give the prompt you will get then, and one of " +
    "at (local 2030-01-31T09:00, or a delay: 20m), every (2h), cron.",
  input: z.object({
    action: z.enum(["add", "list", "remove"]),
    prompt: z.string().optional(),
    at: z.string().optional(),
    every: z.string().optional(),
    cron: z.string().optional(),
    timeZone: z.string().optional(),
    id: z.string().optional(),
  }),
  summarize: ({ action, at, every, cron, id }) => [action, at || every || cron || id].filter(Boolean).join(" "),

  async run({ action, id = "", prompt = "", ...when }, { jobs }) {
    switch (action) {
      case "add": {
        const job = await jobs.add({ prompt, ...when });
        return `Added ${job.id}: ${job.when}. Confirm the time and its time zone to the user.`;
      }
      case "list":
        return (await jobs.list()).map(line).join("\n") || "No jobs.";
      case "remove":
        await jobs.remove(id);
        return `Removed ${id}.`;
    }
  },
});
