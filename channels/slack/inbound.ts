import type { webApi } from "@slack/bolt";
import type { Attachment, Conversation, InboundMessage } from "natter/plugin-sdk";
import { Names } from "./names.js";
import type { SlackFile, SlackMessage } from "./payloads.js";
import { Recent } from "./recent.js";
import { asTyped, mentionsIn } from "./text.js";

// The other subtypes are edits, deletions, people joining and the like.
const SPOKEN = [undefined, "file_share", "thread_broadcast", "me_message"];
const STARTS_AS_COMMAND = /^\s*(<@[^>]+>\W*?)?[/!]/;

export interface Identity {
  userId: string;
  name: string;
  teamId: string | undefined;
}

type Quoted = NonNullable<InboundMessage["quote"]>;

export function conversationOf(channel: string, { ts, thread_ts }: SlackMessage, me: Identity): Conversation {
  // A message that has replies names itself as its thread.
  const threadId = thread_ts === ts ? undefined : thread_ts;
  if (channel.startsWith("D")) return { id: channel, kind: "direct", threadId };
  return { id: channel, kind: threadId ? "thread" : "group", threadId, parentId: me.teamId };
}

export class MessageReader {
  readonly #api: webApi.WebClient;
  readonly #names: Names;
  /** For each thread, the message that showed the model how the thread began. */
  readonly #introductions = new Recent<string>();

  /** Slack is waiting for its acknowledgement meanwhile, so `api` should give up soon. */
  constructor(api: webApi.WebClient) {
    this.#api = api;
    this.#names = new Names(api);
  }

  /** `undefined` for what no person said. A direct message that mentions nobody costs no request. */
  async read(channel: string, message: SlackMessage, me: Identity): Promise<InboundMessage | undefined> {
    const { ts, user, user_profile: profile } = message;
    if (!ts || !user || !isFromPerson(message, me)) return undefined;

    const conversation = conversationOf(channel, message, me);
    const addressed = addresses(channel, message, me);
    const opensThread = addressed && conversation.kind === "group";
    const threadId = opensThread ? ts : conversation.threadId;
    const introduces = addressed && threadId && this.#introduce(`${channel} ${threadId}`, message);
    const givenName = profile?.display_name || profile?.real_name;

    const [text, names, shared, parent] = await Promise.all([
      this.#readable(message.text, me),
      this.#names.of(givenName || conversation.kind === "direct" ? [] : [user]),
      this.#sharedIn(message, me),
      introduces ? this.#parentOf(conversation, me) : undefined,
    ]);
    const forwarded = text === "" && shared !== undefined;
    const attachments = message.files?.flatMap(attachmentOf) ?? (forwarded ? shared.attachments : undefined) ?? [];
    if (text === "" && !forwarded && attachments.length === 0) return undefined;

    return {
      // The same for the `message` and the `app_mention` that one mention brings, so the second is a duplicate.
      id: ts,
      conversation,
      answerIn: opensThread ? { ...conversation, kind: "thread", threadId } : undefined,
      sender: { id: user, name: givenName || names.get(user) },
      text: forwarded ? shared.text : text,
      botName: me.name,
      addressed,
      forwarded,
      quote: (forwarded ? undefined : shared) ?? parent,
      attachments,
    };
  }

  /** Whether this is the bot's first call in a thread. A command does not count, as it may never reach the model. */
  #introduce(thread: string, { ts = "", text = "" }: SlackMessage): boolean {
    const first = this.#introductions.get(thread) ?? ts;
    if (!STARTS_AS_COMMAND.test(text)) this.#introductions.set(thread, first);
    return first === ts;
  }

  async #parentOf({ id: channel, threadId: ts }: Conversation, me: Identity): Promise<Quoted | undefined> {
    const thread = ts && (await this.#api.conversations.replies({ channel, ts, limit: 1 }).catch(() => undefined));
    const parent: SlackMessage | undefined = thread ? thread.messages?.[0] : undefined;
    if (!parent) return undefined;

    const { user = "", attachments = [], files = [] } = parent;
    // An app's alert often has all its words in a card.
    const written = [parent.text, ...attachments.map((card) => card.text ?? card.fallback)].filter(Boolean).join("\n");
    const [text, names] = await Promise.all([this.#readable(written, me), this.#names.of(user ? [user] : [])]);
    return { text, senderName: names.get(user), attachments: files.flatMap(attachmentOf) };
  }

  async #sharedIn({ attachments = [] }: SlackMessage, me: Identity): Promise<Quoted | undefined> {
    const shared = attachments.find(({ is_share, is_msg_unfurl }) => is_share || is_msg_unfurl);
    if (!shared) return undefined;
    const { text, author_name: senderName, files = [] } = shared;
    return { text: await this.#readable(text, me), senderName, attachments: files.flatMap(attachmentOf) };
  }

  async #readable(text: string | undefined, me: Identity): Promise<string> {
    const names = await this.#names.of(mentionsIn(text).filter((id) => id !== me.userId));
    return asTyped(text ?? "", names.set(me.userId, me.name));
  }
}

/** The mention is read from the text, as the event that comes first may be the plain `message`. */
export function addresses(channel: string, message: SlackMessage, me: Identity): boolean {
  const isToUs =
    channel.startsWith("D") || message.parent_user_id === me.userId || mentionsIn(message.text).includes(me.userId);
  return isToUs && isFromPerson(message, me);
}

function isFromPerson({ user, bot_id, subtype }: SlackMessage, me: Identity): boolean {
  return !bot_id && user !== me.userId && user !== "USLACKBOT" && SPOKEN.includes(subtype);
}

function attachmentOf({ id, name, mimetype, subtype, size }: SlackFile): Attachment[] {
  // Slack can file a voice clip as a video.
  const mediaType = subtype === "slack_audio" ? mimetype?.replace(/^video/, "audio") : mimetype;
  return id ? [{ ref: id, name, mediaType, sizeBytes: size }] : [];
}
