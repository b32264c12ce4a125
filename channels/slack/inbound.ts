import type { webApi } from "@slack/bolt";
import type { Attachment, Conversation, EarlierMessage, InboundMessage, Sender, Source } from "natter/plugin-sdk";
import { shownBesidesText } from "./blocks.js";
import { Directory } from "./directory.js";
import { CANVAS } from "./download.js";
import type { Card, SlackFile, SlackMessage } from "./payloads.js";
import { asTyped, mentionsIn } from "./text.js";

// The other subtypes are edits, deletions, people joining and the like.
const SPOKEN = [undefined, "file_share", "thread_broadcast", "me_message"];
const POSTED = [...SPOKEN, "bot_message"];
/** Slackbot, and Slack's own notices. */
const NOBODY = ["USLACKBOT", "USLACK"];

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
  readonly #directory: Directory;

  /** Slack is waiting for its acknowledgement meanwhile, so `api` should give up soon. */
  constructor(api: webApi.WebClient) {
    this.#api = api;
    this.#directory = new Directory(api);
  }

  /** `undefined` for what nobody said. Only the first message of a person or a channel waits for a look-up. */
  async read(channel: string, message: SlackMessage, me: Identity): Promise<InboundMessage | undefined> {
    const { ts } = message;
    const conversation = conversationOf(channel, message, me);
    const isDirect = conversation.kind === "direct";
    const isToUs = addresses(channel, message, me);
    const isFromPerson = await this.#isFromPerson(message, me, { isDirect, isToUs });
    if (!ts || !(isFromPerson || (!isDirect && isFromApp(message, me)))) return undefined;

    const addressed = isFromPerson && isToUs;
    const share = message.attachments?.find(({ is_share, is_msg_unfurl }) => is_share || is_msg_unfurl);
    const [text, files, sender, shared, chat] = await Promise.all([
      this.#readable({ ...message, attachments: message.attachments?.filter((card) => card !== share) }, me),
      this.#attachmentsOf(message),
      this.#senderOf(message, isFromPerson),
      share && this.#quote(share, channel, me),
      isDirect ? undefined : this.#directory.chat(channel),
    ]);
    const forwarded = text === "" && shared !== undefined;
    const attachments = forwarded && files.length === 0 ? shared.attachments : files;
    if (text === "" && !forwarded && attachments.length === 0) return undefined;

    return {
      // The same for the `message` and the `app_mention` that one mention brings, so the second is a duplicate.
      id: ts,
      conversation,
      chat: chat && { ...chat, topic: chat.topic && asTyped(chat.topic) },
      answerIn:
        addressed && conversation.kind === "group" ? { ...conversation, kind: "thread", threadId: ts } : undefined,
      sender,
      sentAtMs: timeOf(ts),
      text: forwarded ? shared.text : text,
      botName: me.name,
      addressed,
      mentionedIds: mentionsIn(message.text).filter((id) => id !== me.userId),
      forwarded,
      forwardedFrom: forwarded && share ? sourceOf(share, channel, me) : undefined,
      quote: forwarded ? undefined : shared,
      attachments,
    };
  }

  /** The messages of a thread, whoever wrote them. */
  readEarlier(messages: readonly SlackMessage[], me: Identity): Promise<EarlierMessage[]> {
    const said = messages.filter(({ subtype, user }) => POSTED.includes(subtype) && user !== "USLACK");
    return Promise.all(
      said.map(async (message) => {
        const { ts = "", user } = message;
        const [text, attachments, sender] = await Promise.all([
          this.#readable(message, me),
          this.#attachmentsOf(message),
          this.#isFromPerson(message, me).then((isFromPerson) => this.#senderOf(message, isFromPerson)),
        ]);
        return { id: ts, sender, sentAtMs: timeOf(ts), text, attachments, isOwn: user === me.userId };
      }),
    );
  }

  /**
   * What a person posts through an app with their own token has a `bot_id` too. Only their profile tells. If that
   * cannot be had, a direct message is a person's, as Slack lets no bot write to another, and a mention has to wait.
   */
  async #isFromPerson(
    message: SlackMessage,
    me: Identity,
    { isDirect = false, isToUs = false } = {},
  ): Promise<boolean> {
    const { user, bot_id } = message;
    if (!user || !mayBeFromPerson(message, me)) return false;
    if (!bot_id) return true;
    const known = await this.#directory.person(user);
    if (known) return known.isBot === false;
    return isDirect || (isToUs && (await this.#directory.insistOn(user))?.isBot === false);
  }

  async #senderOf(message: SlackMessage, isFromPerson: boolean): Promise<Sender> {
    const { user, user_profile: profile, bot_id = "", bot_profile, username } = message;
    if (!user || !isFromPerson) return { id: user ?? bot_id, name: username ?? bot_profile?.name, isBot: true };
    const known = await this.#directory.person(user);
    return { id: user, name: profile?.display_name || profile?.real_name || known?.name, timeZone: known?.timeZone };
  }

  async #quote(share: Card, channel: string, me: Identity): Promise<Quoted> {
    const { text, files, attachments, message_blocks: originals } = share;
    const blocks = share.blocks ?? originals?.flatMap(({ message }) => message?.blocks ?? []);
    const original = { text, files, blocks, attachments };
    const [words, itsFiles] = await Promise.all([this.#readable(original, me), this.#attachmentsOf(original)]);
    return { ...sourceOf(share, channel, me), text: words, attachments: itsFiles };
  }

  /** What was not typed comes as a quotation, so that nothing in it is a directive. */
  async #readable(message: SlackMessage, me: Identity): Promise<string> {
    const { text = "" } = message;
    const shown = shownBesidesText(message);
    const names = await this.#directory.names([text, ...shown].flatMap(mentionsIn).filter((id) => id !== me.userId));
    names.set(me.userId, me.name);
    const quotations = shown.map((paragraph) => asTyped(paragraph, names).replace(/^/gm, "> "));
    return [asTyped(text, names), ...quotations].filter(Boolean).join("\n\n");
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
  return isToUs && mayBeFromPerson(message, me);
}

function mayBeFromPerson({ user, subtype }: SlackMessage, me: Identity): boolean {
  return user !== undefined && user !== me.userId && !NOBODY.includes(user) && SPOKEN.includes(subtype);
}

function isFromApp({ user = "", bot_id, subtype }: SlackMessage, me: Identity): boolean {
  return Boolean(bot_id) && user !== me.userId && !NOBODY.includes(user) && POSTED.includes(subtype);
}

export const timeOf = (ts: string | number) => Math.floor(Number(ts) * 1000);

function sourceOf(share: Card, channel: string, me: Identity): Source {
  const { author_id: senderId, author_name: senderName, ts } = share;
  const id = ts && share.channel_id === channel ? String(ts) : undefined;
  return { id, senderId, senderName, sentAtMs: ts ? timeOf(ts) : undefined, isOwn: senderId === me.userId };
}

function attachmentOf({ id, name, mimetype, subtype, size }: SlackFile): Attachment[] {
  if (id && mimetype === CANVAS) return [{ ref: id, name: `${name ?? "Canvas"}.txt`, mediaType: "text/plain" }];
  // Slack can file a voice clip as a video.
  const mediaType = subtype === "slack_audio" ? mimetype?.replace(/^video/, "audio") : mimetype;
  return id ? [{ ref: id, name, mediaType, sizeBytes: size }] : [];
}
