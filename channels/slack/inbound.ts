import type { webApi } from "@slack/bolt";
import type { Attachment, Conversation, InboundMessage, MissedQuery } from "natter/plugin-sdk";
import { Names } from "./names.js";
import type { SlackFile, SlackMessage } from "./payloads.js";
import type { ReadBudget } from "./read-budget.js";
import { Recent } from "./recent.js";
import { tablesIn } from "./tables.js";
import { asTyped, mentionsIn } from "./text.js";

// The other subtypes are edits, deletions, people joining and the like.
const SPOKEN = [undefined, "file_share", "thread_broadcast", "me_message"];
const STARTS_AS_COMMAND = /^\s*(<@[^>]+>\W*?)?[/／!！]/;

export interface Identity {
  userId: string;
  name: string;
  teamId: string | undefined;
}

type Quoted = NonNullable<InboundMessage["quote"]> & { attachments: Attachment[] };

export function conversationOf(channel: string, { ts, thread_ts }: SlackMessage, me: Identity): Conversation {
  // A message that has replies names itself as its thread.
  const threadId = thread_ts === ts ? undefined : thread_ts;
  if (channel.startsWith("D")) return { id: channel, kind: "direct", threadId };
  return { id: channel, kind: threadId ? "thread" : "group", threadId, parentId: me.teamId };
}

export class MessageReader {
  readonly #api: webApi.WebClient;
  readonly #names: Names;
  readonly #threadReads: ReadBudget;
  /** For each thread, the message that showed the model how the thread began. */
  readonly #introductions = new Recent<string>();

  /** Slack is waiting for its acknowledgement meanwhile, so `api` should give up soon. */
  constructor(api: webApi.WebClient, threadReads: ReadBudget) {
    this.#threadReads = threadReads;
    this.#api = api;
    this.#names = new Names(api);
  }

  /** `undefined` for what no person said. A direct message that mentions nobody costs no request. */
  async read(
    channel: string,
    message: SlackMessage,
    me: Identity,
    missed?: MissedQuery,
  ): Promise<InboundMessage | undefined> {
    const { ts, user, user_profile: profile } = message;
    if (!ts || !user || !isFromPerson(message, me)) return undefined;

    const conversation = conversationOf(channel, message, me);
    const addressed = addresses(channel, message, me);
    const opensThread = addressed && conversation.kind === "group";
    const threadId = opensThread ? ts : conversation.threadId;
    const introduces = addressed && threadId && this.#introduce(`${channel} ${threadId}`, message);
    const givenName = profile?.display_name || profile?.real_name;

    const [text, files, names, shared, parent] = await Promise.all([
      this.#readable(message, me),
      this.#attachmentsOf(message),
      this.#names.of(givenName || conversation.kind === "direct" ? [] : [user]),
      this.#sharedIn(message, me),
      introduces ? this.#parentOf(conversation, me, missed) : undefined,
    ]);
    const forwarded = text === "" && shared !== undefined;
    const attachments = forwarded && files.length === 0 ? shared.attachments : files;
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

  async #parentOf(
    { id: channel, threadId: ts }: Conversation,
    me: Identity,
    missed?: MissedQuery,
  ): Promise<Quoted | undefined> {
    if (!ts) return undefined;
    if (missed) await this.#threadReads.waitForRoom(missed);
    else this.#threadReads.count();
    const thread = await this.#api.conversations.replies({ channel, ts, limit: 1 }).catch(() => undefined);
    const parent: SlackMessage | undefined = thread?.messages?.[0];
    if (!parent) return undefined;

    const { user = "", attachments = [] } = parent;
    // An app's alert often has all its words in a card.
    const written = [parent.text, ...attachments.map((card) => card.text ?? card.fallback)].filter(Boolean).join("\n");
    const [quoted, names] = await Promise.all([
      this.#quote({ ...parent, text: written }, me),
      this.#names.of(user ? [user] : []),
    ]);
    return { ...quoted, senderName: names.get(user) };
  }

  async #sharedIn({ attachments = [] }: SlackMessage, me: Identity): Promise<Quoted | undefined> {
    const shared = attachments.find(({ is_share, is_msg_unfurl }) => is_share || is_msg_unfurl);
    return shared && { ...(await this.#quote(shared, me)), senderName: shared.author_name };
  }

  async #quote(message: SlackMessage, me: Identity): Promise<Quoted> {
    const [text, attachments] = await Promise.all([this.#readable(message, me), this.#attachmentsOf(message)]);
    return { text, attachments };
  }

  async #readable(message: SlackMessage, me: Identity): Promise<string> {
    const names = await this.#names.of(mentionsIn(message.text).filter((id) => id !== me.userId));
    const typed = asTyped(message.text ?? "", names.set(me.userId, me.name));
    return [typed, ...tablesIn(message)].filter(Boolean).join("\n\n");
  }

  async #attachmentsOf({ files = [] }: SlackMessage): Promise<Attachment[]> {
    return (await Promise.all(files.map((file) => this.#described(file)))).flatMap(attachmentOf);
  }

  /** Without its type, an image or a PDF would be taken for text. */
  async #described(file: SlackFile): Promise<SlackFile> {
    if (!file.id || file.file_access !== "check_file_info") return file;
    const answer = await this.#api.files.info({ file: file.id }).catch(() => undefined);
    return answer?.file ?? file;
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
