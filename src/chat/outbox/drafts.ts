import { randomUUID } from "node:crypto";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { isFinal, retry } from "../../base/retry.js";
import type { Account } from "../../core/channel/account.js";
import { type Conversation, type OutboundMessage, placeOf } from "../../core/channel/messages.js";
import { forgetDraft, noteDraft, type PostedDraft, readDrafts } from "../../state/outbox/drafts.js";
import type { Change, Store } from "../../storage/backend.js";

/** Between tries at sending, editing or deleting a message. */
export const SEND_BACKOFF = { firstMs: 500, maxMs: 15_000 };

interface Needs {
  store: Store;
  log: Logger;
  /** Ends the retries. What is not deleted by then stays stored, for the next start. */
  finishing: AbortSignal;
}

interface Draft {
  /** The same for each attempt to send it, so that a platform that drops repeats shows no second one. */
  id: string;
  /** Absent until the platform has answered the first send. */
  messageId?: string;
  /** The send or edit that is under way. */
  updating?: Promise<unknown>;
}

/** Previews that are real messages, one at most in each chat or thread. Their ids are stored, so none outlives a crash. */
export class Drafts {
  readonly #account: Account;
  readonly #store: Store;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  readonly #finishing: AbortSignal;
  readonly #byConversation = new Map<string, Draft>();
  readonly #deletions = new Set<Promise<unknown>>();

  constructor(account: Account, { store, log, finishing }: Needs, signal: AbortSignal) {
    this.#account = account;
    this.#store = store;
    this.#log = log;
    this.#signal = signal;
    this.#finishing = finishing;
  }

  /** A draft that outlived its process may be far up its chat by now, so no answer may take it over. */
  async deleteLeftovers(): Promise<void> {
    for (const posted of await readDrafts(this.#store, this.#account.key)) this.#track(this.#delete(posted));
  }

  async show(message: Omit<OutboundMessage, "id" | "signal">): Promise<void> {
    const key = placeOf(message.conversation);
    const draft = this.#byConversation.get(key) ?? { id: randomUUID() };
    this.#byConversation.set(key, draft);

    // Never aborted by what comes after it: a send that is given up on may still arrive, with an id that nobody knows.
    draft.updating = this.#update(draft, { ...message, id: draft.id, signal: this.#signal });
    await draft.updating.finally(() => {
      draft.updating = undefined;
    });
  }

  /** The message that an answer can take over. One with an update under way is no use, as that could land after it. */
  replaceable(conversation: Conversation): string | undefined {
    const draft = this.#byConversation.get(placeOf(conversation));
    return draft?.updating ? undefined : draft?.messageId;
  }

  /**
   * The draft has become the answer. Commit the change with the answer's receipt: a crash before that deletes the
   * draft and sends the answer anew, and so it shows once either way.
   */
  keep(posted: PostedDraft): Change {
    this.#byConversation.delete(placeOf(posted.conversation));
    return forgetDraft(this.#account.key, posted);
  }

  /** Deletes the draft in the background. */
  discard(conversation: Conversation): void {
    const key = placeOf(conversation);
    const draft = this.#byConversation.get(key);
    if (!draft) return;
    this.#byConversation.delete(key);
    this.#track(this.#deleteOnceSent(draft, conversation));
  }

  idle(): Promise<unknown> {
    return Promise.all(this.#deletions);
  }

  async #update(draft: Draft, message: OutboundMessage): Promise<unknown> {
    const { channel } = this.#account;
    if (draft.messageId !== undefined) return channel.drafts?.edit(draft.messageId, message);

    draft.messageId = (await channel.send(message))?.messageId;
    if (draft.messageId === undefined) return undefined;
    const posted = { conversation: message.conversation, messageId: draft.messageId };
    return this.#store.commit({ changes: [noteDraft(this.#account.key, posted)] });
  }

  #track(deleting: Promise<unknown>): void {
    const deletion = deleting
      .catch((error) => this.#log.debug(`Could not delete a draft: ${messageOf(error)}`))
      .finally(() => this.#deletions.delete(deletion));
    this.#deletions.add(deletion);
  }

  async #deleteOnceSent(draft: Draft, conversation: Conversation): Promise<void> {
    await draft.updating?.catch(() => {});
    if (draft.messageId !== undefined) await this.#delete({ conversation, messageId: draft.messageId });
  }

  async #delete(posted: PostedDraft): Promise<void> {
    const attempt = async () =>
      this.#account.channel.drafts?.delete(posted.messageId, posted.conversation, this.#signal);
    try {
      await retry(attempt, { backoff: SEND_BACKOFF, signal: this.#finishing });
    } catch (error) {
      this.#signal.throwIfAborted();
      if (!isFinal(error)) throw error;
    }
    await this.#store.commit({ changes: [forgetDraft(this.#account.key, posted)] });
  }
}
