import { z } from "zod";
import type { SlackEntry } from "./slack-chats.js";
import { type Params, SlackRefusal } from "./slack-rules.js";

const task = z.object({
  type: z.literal("task_update"),
  id: z.string(),
  title: z.string().min(1),
  status: z.enum(["pending", "in_progress", "complete", "error"]),
});
const chunks = z.array(z.union([z.object({ type: z.literal("markdown_text"), text: z.string().min(1) }), task])).min(1);

/** An agent's sessions and streams. */
export class SlackStreams {
  /** By the timestamp of their thread. */
  readonly sessions = new Map<string, { status: string; title?: string }>();
  /** The task cards of each message that is streaming, by id. */
  readonly open = new Map<SlackEntry, Map<string, z.infer<typeof task>>>();

  /** Only the call that makes a session sets its title. */
  setStatus({ thread_ts, status = "", title }: Params): object {
    if (!thread_ts || !/^(active|processing|suspended|closed)$/.test(status))
      throw new SlackRefusal("invalid_arguments");
    this.sessions.set(thread_ts, { title, ...this.sessions.get(thread_ts), status });
    return {};
  }

  start(params: Params, post: () => SlackEntry): SlackEntry {
    const { channel = "", thread_ts, recipient_user_id, recipient_team_id } = params;
    const hasRecipient = channel.startsWith("D") || (recipient_user_id && recipient_team_id);
    if (!thread_ts || !hasRecipient) throw new SlackRefusal("invalid_arguments");
    const entry = post();
    this.open.set(entry, new Map());
    return this.append(entry, params);
  }

  append(entry: SlackEntry, params: Params): SlackEntry {
    const cards = this.open.get(entry);
    if (!cards) throw new SlackRefusal("message_not_in_streaming_state");
    const { data } = chunks.safeParse(JSON.parse(params.chunks ?? "[]"));
    if (!data) throw new SlackRefusal("invalid_arguments");

    let text = entry.view?.text ?? "";
    for (const chunk of data) {
      if (chunk.type === "task_update") cards.set(chunk.id, chunk);
      else text += chunk.text;
    }
    return Object.assign(entry, { view: { text, buttons: [], pings: /<[@!]|@\w/.test(text) } });
  }

  stop(entry: SlackEntry, { session_status: status = "active" }: Params): object {
    if (!this.open.delete(entry)) throw new SlackRefusal("message_not_in_streaming_state");
    return this.setStatus({ thread_ts: entry.record.thread_ts, status });
  }

  refuseIfOpen(entry: SlackEntry): SlackEntry {
    if (this.open.has(entry)) throw new SlackRefusal("streaming_state_conflict");
    return entry;
  }
}
