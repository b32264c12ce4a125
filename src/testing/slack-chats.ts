import type { ShownFile } from "./multipart.js";
import type { SlackView } from "./slack-blocks.js";
import { chatTypeOf, type Params, SlackRefusal } from "./slack-rules.js";

/** A message as events and history describe it. */
export interface SlackRecord {
  ts: string;
  user?: string;
  text?: string;
  thread_ts?: string;
  subtype?: string;
  [field: string]: unknown;
}

export interface SlackEntry {
  channel: string;
  record: SlackRecord;
  reactions: Set<string>;
  /** Only the bot's messages have one. */
  view?: SlackView;
  /** Those that the bot shared with it. */
  files?: ShownFile[];
}

/** The messages of a workspace. */
export class SlackChats {
  /** Slack may give fewer messages or chats than were asked for. */
  pageSize = 100;
  readonly #channels = new Map<string, Map<string, SlackEntry>>();
  #lastMicroseconds = 0;

  /** Oldest first, replies included. */
  in(channel = ""): SlackEntry[] {
    return [...(this.#channels.get(channel)?.values() ?? [])];
  }

  add(channel: string, fields: Partial<SlackRecord>, view?: SlackView): SlackEntry {
    this.#lastMicroseconds = Math.max(this.#lastMicroseconds + 1, Date.now() * 1000);
    const ts = fields.ts ?? String(this.#lastMicroseconds).replace(/\d{6}$/, ".$&");
    const parent = fields.thread_ts ? this.find(channel, fields.thread_ts, "thread_not_found").record : undefined;
    if (parent) Object.assign(parent, { thread_ts: parent.ts, latest_reply: ts });

    const record = { type: "message", parent_user_id: parent?.user, ...fields, ts };
    const entry = { channel, record, view, reactions: new Set<string>() };
    this.#channels.set(channel, (this.#channels.get(channel) ?? new Map()).set(ts, entry));
    return entry;
  }

  find(channel = "", ts = "", refusal = "message_not_found"): SlackEntry {
    const entry = this.#channels.get(channel)?.get(ts);
    if (!entry) throw new SlackRefusal(refusal);
    return entry;
  }

  remove({ channel, record }: SlackEntry): void {
    this.#channels.get(channel)?.delete(record.ts);
  }

  /** The chats of the given types in which something has been said. */
  list(params: Params): object {
    const { types = "public_channel" } = params;
    const names: Record<string, string> = { channel: "public_channel", group: "private_channel" };
    const channels = [...this.#channels.keys()].flatMap((id) => {
      const { type } = chatTypeOf(id);
      if (!types.split(",").includes(names[type] ?? type)) return [];
      return type === "im" ? { id, is_im: true, user: id.slice(1) } : { id };
    });
    const { messages: page, response_metadata } = this.#page(channels, params);
    return { channels: page, response_metadata };
  }

  /** Newest first, without the replies that stayed in their threads. */
  history(params: Params): object {
    const shows = ({ ts, thread_ts = ts, subtype }: SlackRecord) => thread_ts === ts || subtype === "thread_broadcast";
    return this.#page(this.#since(params).filter(shows).reverse(), params);
  }

  /** Oldest first. The parent comes on every page, however old it is. */
  replies(params: Params): object {
    const { record: parent } = this.find(params.channel, params.ts, "thread_not_found");
    const replies = this.#since(params).filter((record) => record !== parent && record.thread_ts === parent.ts);
    const page = this.#page(replies, params);
    return { ...page, messages: [parent, ...page.messages] };
  }

  #since({ channel, oldest = "0", latest = "9" }: Params): SlackRecord[] {
    if (!/^\d+(\.\d{1,6})?$/.test(oldest)) throw new SlackRefusal("invalid_ts_oldest");
    return this.in(channel).flatMap(({ record }) => (record.ts > oldest && record.ts < latest ? record : []));
  }

  #page<Item>(records: Item[], { cursor = "0", limit = "100" }: Params) {
    const end = Number(cursor) + Math.min(Number(limit), this.pageSize);
    const has_more = end < records.length;
    const response_metadata = { next_cursor: has_more ? String(end) : "" };
    return { messages: records.slice(Number(cursor), end), has_more, response_metadata };
  }
}
