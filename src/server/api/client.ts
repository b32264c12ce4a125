// This runs in browsers too, so at run time it imports only files that import nothing.
import { backoffMs } from "../../base/backoff.js";
import { NatterError } from "../../base/errors.js";
import { CLOSE_CODES, MAX_FOLLOWED_CHATS, MAX_FRAME_BYTES, MAX_OPEN_REQUESTS, TICK_MS } from "./limits.js";
import type { EventFrame, Events, Hello, Method, Params, ResponseFrame, Result } from "./protocol.js";

export type { Events, Hello, Method, Params, Result } from "./protocol.js";
export type * from "./shapes.js";

const RETRY = { firstMs: 250, maxMs: 5000 };
const SILENT_MS = 2 * TICK_MS + 10_000;
/** These methods are idempotent, so they are sent again after a reconnect. */
const REPEATABLE: readonly string[] = [
  "chat.send",
  "chat.press",
  "chat.wait",
  "chat.history",
  "chat.file",
] satisfies Method[];

/** As much of a browser's WebSocket, or of the `ws` package's, as is needed. */
export interface Socket {
  send(text: string): void;
  close(): void;
  addEventListener(type: "open" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
}

export interface ClientOptions {
  /** The gateway's address, such as `http://127.0.0.1:18790`. */
  url: string;
  token: string;
  WebSocket: new (url: string) => Socket;
  /** Such as `fa-IR`. */
  language?: string;
  /** The person's own, such as `Europe/Berlin`. */
  timeZone?: string;
  /** With `false`, the first lost connection closes the client. */
  reconnect?: boolean;
  /** Says where the gateway is now, before each attempt to reconnect. Without an answer, that attempt is skipped. */
  relocate?(): { url: string; token: string } | undefined;
}

export interface ClientEvents extends Events {
  connection: { state: "open"; hello: Hello } | { state: "reconnecting" } | { state: "closed"; error: NatterError };
}

type Listeners = { [E in keyof ClientEvents]: Set<(payload: ClientEvents[E]) => void> };

interface Pending {
  method: string;
  frame: string;
  isSent: boolean;
  settle(frame: ResponseFrame<never>): void;
}

const lost = () =>
  new NatterError("The connection to the gateway was lost.", { code: "disconnected", retryable: true });
const tooLarge = () => new NatterError("The message is too large.", { code: "too_large" });

/** A refusal is a `NatterError` with the gateway's code. Calls made while it is disconnected wait. */
export class GatewayClient {
  /** Resolves at the first sign-in, and rejects if the client closes before that. */
  readonly ready: Promise<Hello>;
  readonly #options: ClientOptions;
  readonly #pending = new Map<ResponseFrame["id"], Pending>();
  /** The last sequence number seen in each chat that is followed. It has none until its history has come. */
  readonly #followed = new Map<string, { seq?: number }>();
  readonly #listeners: Listeners = {
    "chat.message": new Set(),
    "chat.preview": new Set(),
    "chat.typing": new Set(),
    "chat.state": new Set(),
    "chat.rewound": new Set(),
    "sessions.changed": new Set(),
    tick: new Set(),
    connection: new Set(),
  };
  #socket: Socket | undefined;
  #isOpen = false;
  #closedBy: NatterError | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  #lastId = 0;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.ready = new Promise((resolve, reject) => {
      this.on("connection", (now) => {
        if (now.state === "open") resolve(now.hello);
        if (now.state === "closed") reject(now.error);
      });
    });
    this.ready.catch(() => {});
    this.#connect(options);
  }

  call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    return new Promise((resolve, reject) => {
      if (this.#closedBy) throw this.#closedBy;
      this.#lastId += 1;
      const frame = JSON.stringify({ type: "req", id: this.#lastId, method, params });
      if (frame.length > MAX_FRAME_BYTES) throw tooLarge();

      this.#pending.set(this.#lastId, {
        method,
        frame,
        isSent: false,
        settle: (answer) =>
          answer.ok ? resolve(answer.payload) : reject(new NatterError(answer.error.message, answer.error)),
      });
      this.#sendPending();
    });
  }

  /** Returns what stops the listening. */
  on<E extends keyof ClientEvents>(event: E, listener: (payload: ClientEvents[E]) => void): () => void {
    this.#listeners[event].add(listener);
    return () => void this.#listeners[event].delete(listener);
  }

  /** Resolves with a chat's latest page. Each later message then arrives once, in order, through any reconnects. */
  async follow(chat: string, limit?: number): Promise<Result<"chat.history">> {
    if (this.#followed.size >= MAX_FOLLOWED_CHATS && !this.#followed.has(chat)) {
      throw new NatterError(`A client can follow ${MAX_FOLLOWED_CHATS} chats at most.`, { code: "too_many" });
    }
    const position = this.#followed.get(chat) ?? {};
    this.#followed.set(chat, position);
    const isStillWanted = () => this.#followed.get(chat) === position;

    try {
      const history = await this.call("chat.history", { chat, limit });
      position.seq = history.messages.at(-1)?.seq ?? 0;
      if (isStillWanted()) this.#subscribe(chat, position.seq);
      return history;
    } catch (error) {
      if (isStillWanted() && position.seq === undefined) this.#followed.delete(chat);
      throw error;
    }
  }

  unfollow(chat: string): void {
    this.#followed.delete(chat);
    this.call("chat.unsubscribe", { chat }).catch(() => {});
  }

  close(error = new NatterError("The client was closed.", { code: "closed" })): void {
    if (this.#closedBy) return;
    this.#closedBy = error;
    this.#hangUp(error, () => true);
    this.#emit("connection", { state: "closed", error });
  }

  #reconnect(): void {
    const address = this.#options.relocate ? this.#options.relocate() : this.#options;
    if (address) this.#connect(address);
    else this.#onLost();
  }

  #connect({ url, token }: Pick<ClientOptions, "url" | "token">): void {
    const { language, timeZone, WebSocket } = this.#options;
    const socket = new WebSocket(`${url.replace(/^http/, "ws").replace(/\/$/, "")}/ws`);
    this.#socket = socket;
    this.#expectWord();

    const connect = { type: "req", id: 0, method: "connect", params: { auth: { token }, language, timeZone } };
    socket.addEventListener("open", () => socket.send(JSON.stringify(connect)));
    socket.addEventListener("error", () => {});
    socket.addEventListener("close", ({ code }) => socket === this.#socket && this.#onLost(code));
    socket.addEventListener(
      "message",
      ({ data }) => socket === this.#socket && this.#receive(JSON.parse(String(data))),
    );
  }

  #receive(frame: EventFrame | ResponseFrame<never>): void {
    this.#expectWord();
    if (frame.type === "event") this.#onEvent(frame);
    else if (frame.id !== 0) {
      this.#pending.get(frame.id)?.settle(frame);
      this.#pending.delete(frame.id);
      this.#sendPending();
    } else if (frame.ok) this.#onSignedIn(frame.payload);
    else this.close(new NatterError(frame.error.message, frame.error));
  }

  #onEvent(frame: EventFrame): void {
    if (frame.event === "chat.rewound") {
      const position = this.#followed.get(frame.payload.chat);
      if (position?.seq !== undefined) position.seq = frame.payload.seq;
    }
    if (frame.event === "chat.message") {
      const { chat, message } = frame.payload;
      const position = this.#followed.get(chat);
      if (position?.seq !== message.seq - 1) return;
      position.seq = message.seq;
    }
    this.#emit(frame.event, frame.payload);
  }

  #onSignedIn(hello: Hello): void {
    this.#isOpen = true;
    this.#failures = 0;
    for (const [chat, { seq }] of this.#followed) if (seq !== undefined) this.#subscribe(chat, seq);
    this.#sendPending();
    this.#emit("connection", { state: "open", hello });
  }

  #onLost(code?: number): void {
    if (this.#options.reconnect === false) {
      this.close(lost());
      return;
    }
    // A request that was too large would be refused again, so none of those in flight is repeated.
    if (code === CLOSE_CODES.tooBig) this.#hangUp(tooLarge(), ({ isSent }) => isSent);
    else this.#hangUp(lost(), ({ isSent, method }) => isSent && !REPEATABLE.includes(method));

    this.#failures += 1;
    this.#timer = setTimeout(() => this.#reconnect(), backoffMs(this.#failures, RETRY));
    this.#emit("connection", { state: "reconnecting" });
  }

  #hangUp(error: NatterError, fails: (pending: Pending) => boolean): void {
    const socket = this.#socket;
    clearTimeout(this.#timer);
    this.#socket = undefined;
    this.#isOpen = false;
    socket?.close();

    for (const [id, pending] of this.#pending) {
      if (fails(pending)) {
        this.#pending.delete(id);
        pending.settle({ type: "res", id, ok: false, error });
      }
      pending.isSent = false;
    }
  }

  /** While disconnected there is no need, as signing in does it. */
  #subscribe(chat: string, after: number): void {
    if (this.#isOpen) this.call("chat.subscribe", { chat, after }).catch(() => {});
  }

  /** The oldest first, and no more at once than the gateway takes. */
  #sendPending(): void {
    let room = this.#isOpen ? MAX_OPEN_REQUESTS : 0;
    for (const pending of this.#pending.values()) {
      if (room === 0) return;
      room -= 1;
      if (!pending.isSent) this.#socket?.send(pending.frame);
      pending.isSent = true;
    }
  }

  #expectWord(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#onLost(), SILENT_MS);
  }

  #emit<E extends keyof ClientEvents>(event: E, payload: ClientEvents[E]): void {
    for (const listener of this.#listeners[event]) listener(payload);
  }
}
