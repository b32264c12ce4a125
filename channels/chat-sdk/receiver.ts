import { createHash } from "node:crypto";
import { type ChannelContext, type Conversation, type InboundMessage, messageOf, Recent } from "natter/plugin-sdk";
import type { SdkAuthor, SdkLogger, SdkMessage, SdkWebhookOptions } from "./adapter.js";
import { type AddressBook, locate } from "./addresses.js";
import type { Attachments } from "./attachments.js";
import { readReaction, senderOf, toInbound } from "./inbound.js";
import type { Dialect, Happening, Platform, Reaction } from "./platform.js";
import { createState, type LastMessage } from "./state.js";
import { valuesByKey } from "./values.js";

/** Events that lead to nothing here. An adapter calls each without asking whether its host has it. */
const UNUSED_EVENTS = [
  ...["processMemberJoinedChannel", "processAppHomeOpened", "processAppContextChanged"],
  ...["processAssistantThreadStarted", "processAssistantContextChanged", "processAgentSessionStopped"],
  ...["processAgentSessionTitleChanged", "processModalSubmit", "processModalClose", "processOptionsLoad", "abortTurn"],
];

type LazyMessage = SdkMessage | (() => Promise<SdkMessage>);
type Act = Happening & { user: SdkAuthor };
type Press = Act & { actionId: string; messageId: string };
type Command = Omit<Act, "threadId"> & { channelId: string; command: string; text: string };
type Deleted = Omit<Happening, "user"> & { messageId: string; previousMessage?: SdkMessage };

interface Needs {
  platform: Platform;
  dialect: Dialect;
  context: ChannelContext;
  addresses: AddressBook;
  attachments: Attachments;
  logger: SdkLogger;
}

/**
 * Stands in for the Chat SDK's `Chat` class, and hands what the adapter reports to intake. Its invariants:
 * - A webhook is answered only once all that it brought is stored. If any of that fails, so does the request.
 * - A chat's address is stored before its message, so the reply can always be sent.
 * - What happens in one chat reaches intake in the order in which the adapter reported it.
 */
export class Receiver {
  readonly #needs: Needs;
  readonly #lastMessages = new Recent<LastMessage>();
  readonly #noting = new Map<string, Promise<unknown>>();
  #wasRefused = false;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** What the adapter is initialized with. */
  host(): object {
    const { platform, dialect, context, logger } = this.#needs;
    const valuesFor = valuesByKey(platform.id, dialect, context.storage);
    const state = createState(valuesFor, (threadId) => this.#lastMessages.get(threadId));
    type Options = SdkWebhookOptions | undefined;

    return {
      ...Object.fromEntries(UNUSED_EVENTS.map((name) => [name, async () => {}])),
      getState: () => state,
      getLogger: () => logger,
      getUserName: () => dialect.adapter.userName,
      processMessage: (_: unknown, threadId: string, message: LazyMessage, options: Options) =>
        this.#track(this.#message(threadId, message), options),
      handleIncomingMessage: (_: unknown, threadId: string, message: SdkMessage) =>
        this.#track(this.#message(threadId, message), undefined),
      processMessageUpdated: (event: { threadId: string; message: LazyMessage }, options: Options) =>
        this.#track(this.#message(event.threadId, event.message, { isEdit: true }), options),
      processMessageDeleted: (event: Deleted, options: Options) => this.#track(this.#deletion(event), options),
      processAction: (press: Press, options: Options) => this.#track(this.#press(press), options),
      processReaction: (reaction: Act & Reaction, options: Options) => this.#track(this.#reaction(reaction), options),
      processSlashCommand: (command: Command, options: Options) => this.#track(this.#command(command), options),
    };
  }

  handleWebhook = (request: Request): Promise<Response> => {
    const { dialect, context } = this.#needs;
    return dialect.aroundWebhook?.(request, this.#handle, context) ?? this.#handle(request);
  };

  #handle = async (request: Request): Promise<Response> => {
    const { platform, dialect, context } = this.#needs;
    const tasks: Promise<unknown>[] = [];
    const waitUntil = (task: Promise<unknown>) => {
      tasks.push(task);
      task.catch(() => {});
    };
    const response = await dialect.adapter.handleWebhook(request, { waitUntil });
    // A task can add further ones.
    for (const task of tasks) await task;

    // Anyone can send such requests, so one line stands for a run of them.
    const isRefused = response.status === 401 || response.status === 403;
    if (isRefused && !this.#wasRefused)
      context.log.warn(`Refused a webhook that did not prove to be from ${platform.name}. Check this channel's keys.`);
    this.#wasRefused = isRefused;
    return response;
  };

  /** Most adapters drop the promise, and leave it to `waitUntil`. */
  #track(task: Promise<void>, options: SdkWebhookOptions | undefined): Promise<void> {
    task.catch((error) => this.#needs.context.log.warn(`Could not store a message: ${messageOf(error)}`));
    options?.waitUntil?.(task);
    return task;
  }

  async #message(threadId: string, lazy: LazyMessage, { isEdit = false } = {}): Promise<void> {
    const { dialect, attachments } = this.#needs;
    const message = typeof lazy === "function" ? await lazy() : lazy;
    const { id, author, metadata, raw } = message;
    const conversation = locate(dialect, { threadId, user: author, raw });
    if (!conversation || author.isMe || author.isSystem) return;

    if (isEdit) metadata.edited = true;
    else this.#lastMessages.set(threadId, { id, metadata, author: { isMe: false } });
    await this.#receive(threadId, toInbound(dialect, attachments, conversation, message));
  }

  async #deletion({ threadId, messageId, previousMessage, raw }: Deleted): Promise<void> {
    const senderId = previousMessage?.author.userId;
    const conversation = locate(this.#needs.dialect, { threadId, user: { userId: senderId ?? "" }, raw });
    if (conversation?.id) await this.#needs.context.forget({ conversation, messageIds: [messageId], senderId });
  }

  async #reaction(reaction: Act & Reaction): Promise<void> {
    const { dialect, context } = this.#needs;
    const conversation = locate(dialect, reaction);
    if (!conversation || reaction.user.isMe) return;
    const thumbs = (dialect.readReaction ?? readReaction)(reaction);
    await Promise.all(thumbs.map((thumb) => context.rate({ ...thumb, conversation, sender: senderOf(reaction.user) })));
  }

  async #command({ channelId: threadId, command, text, user, raw }: Command): Promise<void> {
    const message = this.#actAsMessage({ threadId, user, raw }, `${command} ${text}`.trim());
    if (message) await this.#receive(threadId, { ...message, addressed: true });
  }

  async #press(press: Press): Promise<void> {
    const { platform, dialect, context } = this.#needs;
    const { adapter } = dialect;
    const { threadId, user, actionId, messageId } = press;
    const message = this.#actAsMessage(press, actionId);
    if (!message) return;
    const { refusal } = await this.#receive(threadId, { ...message, native: true }, { keepsAddress: true });

    const follow = async () => {
      if (refusal) await adapter.postEphemeral?.(threadId, user.userId, { raw: refusal });
      else if (platform.canEdit && !platform.maxButtonTextLength) await adapter.deleteMessage(threadId, messageId);
    };
    void follow().catch((error) => context.log.debug(`Could not follow up a press: ${messageOf(error)}`));
  }

  /** The SDK gives such an act no id. What the platform sent for it is the same only in a redelivery. */
  #actAsMessage(act: Act, text: string): InboundMessage | undefined {
    const conversation = locate(this.#needs.dialect, act);
    const id = createHash("sha256").update(JSON.stringify(act.raw)).digest("base64url");
    return conversation && { id, conversation, sender: senderOf(act.user), text };
  }

  /** A press may be reported in another of the adapter's threads than its chat's messages are, so it `keepsAddress`. */
  async #receive(threadId: string, message: InboundMessage, { keepsAddress = false } = {}) {
    const { conversation, sentAtMs: heardAtMs = Date.now() } = message;
    const { dialect, addresses, context } = this.#needs;
    await this.#inOrder(conversation, async () => {
      const chat = conversation.kind === "direct" ? threadId : dialect.adapter.channelIdFromThreadId(threadId);
      const known = keepsAddress ? await addresses.find(conversation) : undefined;
      await addresses.note(conversation, { threadId: known?.threadId ?? chat, heardAtMs });
    });
    return context.receive(message);
  }

  async #inOrder({ id }: Conversation, run: () => Promise<void>): Promise<void> {
    const result = (this.#noting.get(id) ?? Promise.resolve()).then(run);
    this.#noting.set(id, result);
    try {
      await result;
    } finally {
      if (this.#noting.get(id) === result) this.#noting.delete(id);
    }
  }
}
