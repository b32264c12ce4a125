import type { Message } from "grammy/types";
import { type ChannelContext, Recent } from "natter/plugin-sdk";

// A channel's post is copied into its discussion group, and its comments are the replies to that copy.

const THREAD_PREFIX = "post-";
const MAX_POSTS_IN_A_GROUP = 2000;

export const threadUnder = (postId: number) => THREAD_PREFIX + postId;

/** The id of the post that a conversation's `threadId` stands for, if it is no forum topic. */
export function postOf(threadId = ""): string | undefined {
  return threadId.startsWith(THREAD_PREFIX) ? threadId.slice(THREAD_PREFIX.length) : undefined;
}

type Placed = Pick<Message, "chat" | "message_id"> &
  Partial<Pick<Message, "message_thread_id" | "is_topic_message" | "is_automatic_forward" | "reply_to_message">>;

/**
 * The channel posts that each group has. A reply to a comment looks like one in any other chain of replies, so the posts
 * are remembered. A group's list is read once, when it is first needed.
 */
export class Posts {
  readonly #storage: ChannelContext["storage"];
  readonly #byGroup = new Recent<number[]>(500);

  constructor(storage: ChannelContext["storage"]) {
    this.#storage = storage;
  }

  /** The id of the post that a message is, or is a comment on. Make one call at a time. */
  async postAbove(message: Placed): Promise<number | undefined> {
    if (message.chat.type !== "supergroup" || message.is_topic_message) return undefined;
    const post = [message, message.reply_to_message].find((each) => each?.is_automatic_forward);
    const rootId = post?.message_id ?? message.message_thread_id;
    if (rootId === undefined) return undefined;

    const id = String(message.chat.id);
    const storage = this.#storage({ conversation: { id, kind: "group" } });
    const stored = this.#byGroup.get(id) ?? (await storage.get("posts"));
    const known = Array.isArray(stored) ? stored.map(Number) : [];
    const isNew = post !== undefined && !known.includes(rootId);
    const posts = isNew ? [...known, rootId].slice(-MAX_POSTS_IN_A_GROUP) : known;
    if (isNew) await storage.set("posts", posts);
    this.#byGroup.set(id, posts);
    return posts.includes(rootId) ? rootId : undefined;
  }
}
