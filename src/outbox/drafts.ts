import { keyOf, type Store } from "../backend/backend.js";
import type { Account } from "../channel/account.js";
import { placeOf } from "../channel/cursors.js";
import type { Conversation, OutboundMessage } from "../channel/messages.js";
import { messageOf } from "../errors.js";
import type { Logger } from "../logging/logger.js";

interface Draft {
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
  readonly #record: string;
  readonly #byPlace = new Map<string, Draft>();
  readonly #deletions = new Set<Promise<unknown>>();

  constructor(account: Account, { store, log }: { store: Store; log: Logger }, signal: AbortSignal) {
    this.#account = account;
    this.#store = store;
    this.#log = log;
    this.#signal = signal;
    this.#record = keyOf("drafts", account.key);
  }

  async load(): Promise<void> {
    for (const [place, messageId] of Object.entries(await this.#store.get(this.#record)))
      this.#byPlace.set(place, { messageId });
  }

  async show(message: Omit<OutboundMessage, "signal">): Promise<void> {
    const place = placeOf(message.conversation);
    const draft = this.#byPlace.get(place) ?? {};
    this.#byPlace.set(place, draft);

    // Never aborted by what comes after it: a send that is given up on may still arrive, with an id that nobody knows.
    draft.updating = this.#update(draft, place, { ...message, signal: this.#signal });
    await draft.updating.finally(() => {
      draft.updating = undefined;
    });
  }

  /** The message that an answer can take over. One with an update under way is no use, as that could land after it. */
  replaceable(conversation: Conversation): string | undefined {
    const draft = this.#byPlace.get(placeOf(conversation));
    return draft?.updating ? undefined : draft?.messageId;
  }

  /** The draft has become the answer, and must never be deleted. */
  async keep(conversation: Conversation): Promise<void> {
    const place = placeOf(conversation);
    this.#byPlace.delete(place);
    await this.#remember(place, null);
  }

  /** Deletes the draft in the background. */
  discard(conversation: Conversation): void {
    const place = placeOf(conversation);
    const draft = this.#byPlace.get(place);
    if (!draft) return;
    this.#byPlace.delete(place);

    const deletion = this.#delete(draft, conversation)
      .catch((error) => this.#log.debug(`Could not delete a draft: ${messageOf(error)}`))
      .finally(() => this.#deletions.delete(deletion));
    this.#deletions.add(deletion);
  }

  idle(): Promise<unknown> {
    return Promise.all(this.#deletions);
  }

  async #update(draft: Draft, place: string, message: OutboundMessage): Promise<unknown> {
    const { channel } = this.#account;
    if (draft.messageId !== undefined) return channel.drafts?.edit(draft.messageId, message);

    draft.messageId = (await channel.send(message))?.messageId;
    return draft.messageId && this.#remember(place, draft.messageId);
  }

  async #delete(draft: Draft, conversation: Conversation): Promise<void> {
    await draft.updating?.catch(() => {});
    if (draft.messageId === undefined) return;

    const [record, field] = [this.#record, placeOf(conversation)];
    try {
      await this.#account.channel.drafts?.delete(draft.messageId, conversation, this.#signal);
    } finally {
      // By now a newer draft may be stored in its place.
      await this.#store.commit({
        guards: [{ record, field, equals: draft.messageId }],
        changes: [{ op: "set", record, fields: { [field]: null } }],
      });
    }
  }

  #remember(place: string, messageId: string | null): Promise<boolean> {
    return this.#store.commit({ changes: [{ op: "set", record: this.#record, fields: { [place]: messageId } }] });
  }
}
