import type { EventEmitter } from "node:events";
import { logFault } from "../../base/logging/logger.js";
import { partsOf, type Services } from "../../chat/services.js";
import type { BotEvent } from "../../state/events.js";
import { chatLogLength, readChatLog } from "../../state/outbox/chat-log.js";
import { awaitedApproval } from "../../state/sessions/approval.js";
import { isBusy } from "../../state/sessions/inbox.js";
import { loadSession } from "../../state/sessions/session.js";
import { readRow } from "../admin/rows.js";
import type { EventFrame } from "../api/protocol.js";
import type { ChatPreview } from "../api/shapes.js";

const PAGE_LENGTH = 50;

export interface WebChat {
  chat: string;
  conversationId: string;
  session: string;
}

/** Resolves once the frame has been handed to the network, so a long catch-up goes at the client's pace. */
export type Emit = (frame: EventFrame) => Promise<void>;

/** One chat's events for one client, in order. Messages come from the store, so a missed broadcast only delays them. */
export class Feed {
  readonly #services: Services;
  readonly #of: WebChat;
  readonly #emit: Emit;
  readonly #topics: EventEmitter;
  #seq: number;
  #busy: boolean | undefined;
  #approvalId: string | undefined;
  #isClosed = false;
  #steps: Promise<void> = Promise.resolve();
  #waitingFlush: Promise<void> | undefined;
  #waitingPreview: { preview: ChatPreview | null } | undefined;

  constructor(
    services: Services,
    of: WebChat,
    { after, emit, topics }: { after: number; emit: Emit; topics: EventEmitter },
  ) {
    this.#services = services;
    this.#of = of;
    this.#seq = after;
    this.#emit = async (frame) => (this.#isClosed ? undefined : emit(frame));
    this.#topics = topics.on(of.session, this.#handle).on(of.conversationId, this.#handle);
  }

  /** Brings the client up to date with all that it may have missed. */
  async open(preview: ChatPreview | undefined): Promise<void> {
    void this.#then(() => this.#checkPosition());
    void this.flush();
    this.#show(preview ?? null);
    await this.#then(async () => {
      const session = await readRow(partsOf(this.#services), this.#of.session);
      await this.#emit({ type: "event", event: "sessions.changed", payload: { session } });
    });
  }

  readonly #handle = (event: BotEvent): void => {
    const { chat } = this.#of;
    if (event.type === "session" || event.type === "outbox") void this.flush();
    if (event.type === "preview") this.#show({ id: event.id, kind: event.kind, markdown: event.markdown });
    if (event.type === "preview_ended") this.#show(null);
    if (event.type === "typing") void this.#emit({ type: "event", event: "chat.typing", payload: { chat } });
  };

  /** Resolves once all that is stored by now has been sent. */
  flush(): Promise<void> {
    this.#waitingFlush ??= this.#then(async () => {
      this.#waitingFlush = undefined;
      const { store } = this.#services;
      const { chat, conversationId, session } = this.#of;
      // Read first: the commit that ends a turn holds its answer, so a client never sees the end before it.
      const busy = await isBusy(store, session);

      for (let isFull = true; isFull && !this.#isClosed; ) {
        const messages = await readChatLog(store, conversationId, { from: this.#seq, limit: PAGE_LENGTH });
        // If the chat's start has been trimmed, a client would wait for ever for the messages that are gone.
        if (messages[0] && messages[0].seq > this.#seq + 1) await this.#moveTo(messages[0].seq - 1);
        for (const message of messages)
          await this.#emit({ type: "event", event: "chat.message", payload: { chat, message } });
        this.#seq += messages.length;
        isFull = messages.length === PAGE_LENGTH;
      }
      const approvalId = busy ? awaitedApproval(await loadSession(store, session), store.now())?.id : undefined;
      if (busy !== this.#busy || approvalId !== this.#approvalId)
        await this.#emit({ type: "event", event: "chat.state", payload: { chat, busy, approvalId } });
      this.#approvalId = approvalId;
      this.#busy = busy;
    });
    return this.#waitingFlush;
  }

  close(): void {
    this.#isClosed = true;
    this.#topics.off(this.#of.session, this.#handle).off(this.#of.conversationId, this.#handle);
  }

  /** After a restore the chat can be shorter than the client knows it, and its next messages would go unseen. */
  async #checkPosition(): Promise<void> {
    const length = await chatLogLength(this.#services.store, this.#of.conversationId);
    if (length < this.#seq) await this.#moveTo(length);
  }

  async #moveTo(seq: number): Promise<void> {
    this.#seq = seq;
    await this.#emit({ type: "event", event: "chat.rewound", payload: { chat: this.#of.chat, seq } });
  }

  /** Of the previews that wait for a slow client, only the latest is sent. */
  #show(preview: ChatPreview | null): void {
    const waiting = { preview };
    this.#waitingPreview = waiting;
    void this.#then(async () => {
      if (this.#waitingPreview !== waiting) return;
      const payload = { chat: this.#of.chat, preview: this.#busy ? preview : null };
      await this.#emit({ type: "event", event: "chat.preview", payload });
    });
  }

  #then(step: () => Promise<void>): Promise<void> {
    this.#steps = this.#steps.then(step).catch((error) => {
      if (!this.#isClosed) logFault(this.#services.log, error, "following a chat");
    });
    return this.#steps;
  }
}
