import { type ChannelContext, type Conversation, Recent, type StoredValues } from "natter/plugin-sdk";
import type { Dialect, Happening } from "./platform.js";

const KEY = "address";
const KEPT_MS = 365 * 24 * 60 * 60_000;
/** A run of messages costs one write in this time. */
const REFRESH_MS = 60_000;

/** How to reach a chat, which on some platforms only a message from there tells. */
export interface Address {
  /** The adapter's id for the chat. */
  threadId: string;
  /** When it was last written in, or up to a minute before. */
  heardAtMs: number;
}

/** A direct chat goes by its person's id, so that one who has been named in the configuration can be written to. */
export function locate({ adapter, locate: own }: Dialect, happening: Happening): Conversation | undefined {
  if (own) return own(happening);
  const { threadId, user } = happening;
  if (adapter.isDM?.(threadId)) return { id: user.userId, kind: "direct" };

  const chat = adapter.channelIdFromThreadId(threadId);
  const id = chat.replace(`${adapter.name}:`, "");
  return chat === threadId ? { id, kind: "group" } : { id, kind: "thread", threadId: threadId.replace(`${chat}:`, "") };
}

/** The adapter's id for a group or one of its threads. */
export function groupThreadId({ adapter, threadIdOf }: Dialect, conversation: Conversation, known?: string): string {
  if (threadIdOf) return threadIdOf(conversation, known);
  const { id, threadId } = conversation;
  const prefix = `${adapter.name}:`;
  const chat = known ?? prefix + id;
  if (threadId === undefined) return chat;
  // An id that does not start with its chat's was kept whole.
  return threadId.startsWith(prefix) ? threadId : `${chat}:${threadId}`;
}

const nameOf = ({ id, kind }: Conversation) => `${kind === "direct" ? "person" : "group"} ${id}`;

/** The addresses of one account's chats. Each is erased from the store with its person or its group. */
export class AddressBook {
  readonly #channelId: string;
  readonly #storage: ChannelContext["storage"];
  /** Only this process writes addresses. The copy also lets a person be told that they have been erased. */
  readonly #recent = new Recent<Address>();

  constructor(channelId: string, storage: ChannelContext["storage"]) {
    this.#channelId = channelId;
    this.#storage = storage;
  }

  async find(conversation: Conversation): Promise<Address | undefined> {
    return this.#recent.get(nameOf(conversation)) ?? this.#valuesOf(conversation).get<Address>(KEY);
  }

  async note(conversation: Conversation, address: Address): Promise<void> {
    const known = await this.find(conversation);
    const isFresh = known?.threadId === address.threadId && address.heardAtMs - known.heardAtMs < REFRESH_MS;
    if (!isFresh) await this.#valuesOf(conversation).set(KEY, address, { ttlMs: KEPT_MS });
    this.#recent.set(nameOf(conversation), isFresh ? known : address);
  }

  #valuesOf({ id, kind }: Conversation): StoredValues {
    return this.#storage(kind === "direct" ? { person: `${this.#channelId}:${id}` } : { conversation: { id, kind } });
  }
}
