import type { types } from "@slack/bolt";

// What Natter reads of Slack's payloads. Events and history describe a message alike, which the SDK's types do not say.

export interface SlackFile {
  id?: string;
  name?: string;
  mimetype?: string;
  subtype?: string;
  size?: number;
  /** `check_file_info` in an event from a channel that is shared with another organization, which gives only the id. */
  file_access?: string;
}

type Words = Block | string;

/** A block, or anything inside one: an element, a text object, a table's cell, or a run of rich text. */
export interface Block {
  type?: string;
  text?: Words;
  title?: Words;
  subtitle?: Words;
  label?: Words;
  body?: Words;
  description?: Words;
  caption?: Words;
  hint?: Words;
  alt_text?: string;
  rich_text_title?: Block;
  details?: Block;
  output?: Block;
  accessory?: Block;
  element?: Block;
  initial_option?: Block;
  initial_options?: Block[];
  fields?: Block[];
  elements?: Block[];
  child_blocks?: Block[];
  tasks?: Block[];
  actions?: Block[];
  rows?: (Block | null)[][];
  chart?: object;
  url?: string;
  user_id?: string;
  channel_id?: string;
  /** Of an emoji. */
  name?: string;
  /** Of a mention such as `@here`. */
  range?: string;
  /** Of a date. */
  fallback?: string;
  value?: string | number;
}

/** A link preview, an app's card, a pasted table, or another message that this one shares. */
export interface Card {
  is_share?: boolean;
  is_msg_unfurl?: boolean;
  author_id?: string;
  author_name?: string;
  channel_id?: string;
  ts?: string | number;
  pretext?: string;
  title?: string;
  title_link?: string;
  text?: string;
  fields?: { title?: string; value?: string }[];
  actions?: { text?: string }[];
  footer?: string;
  /** What a notification says in place of the card. */
  fallback?: string;
  files?: SlackFile[];
  blocks?: Block[];
  /** The blocks and the cards of a shared message. */
  message_blocks?: { message?: { blocks?: Block[] } }[];
  attachments?: Card[];
}

export interface SlackMessage {
  ts?: string;
  subtype?: string;
  user?: string;
  user_profile?: { display_name?: string; real_name?: string };
  bot_id?: string;
  bot_profile?: { name?: string };
  /** The name that an app posted under. */
  username?: string;
  text?: string;
  thread_ts?: string;
  parent_user_id?: string;
  latest_reply?: string;
  files?: SlackFile[];
  blocks?: Block[];
  attachments?: Card[];
  edited?: { ts?: string };
}

/** An edit or a deletion is an event of its own, which holds the message that it is about. */
export interface MessageEvent extends SlackMessage {
  type: "message" | "app_mention";
  channel: string;
  message?: SlackMessage;
  previous_message?: SlackMessage;
  deleted_ts?: string;
}

export type ReactionEvent = types.ReactionAddedEvent | types.ReactionRemovedEvent;

export interface Press {
  type: "block_actions";
  trigger_id: string;
  response_url?: string;
  user: { id: string; name?: string };
  channel?: { id: string };
  message?: SlackMessage;
  actions: { value?: string }[];
}

export interface SlashCommand {
  type?: undefined;
  command: string;
  text: string;
  trigger_id: string;
  response_url: string;
  user_id: string;
  user_name?: string;
  channel_id: string;
}

export type Payload =
  | { type: "event_callback"; event: MessageEvent | ReactionEvent | types.AgentSessionStoppedEvent }
  | { type: "url_verification"; challenge: string }
  | Press
  | SlashCommand;

/** Resolves once Slack may be told that the payload has arrived, with anything to tell it besides. */
export type Handle = (payload: Payload) => Promise<object | undefined>;
