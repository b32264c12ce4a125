// This runs in browsers too, so at run time it imports only files that import nothing.
import { NatterError } from "../errors.js";
import type { EventFrame, Events, Hello, Method, Params, ResponseFrame, Result } from "./protocol.js";

export type { Events, Hello, Method, Params, Result } from "./protocol.js";
export type * from "./shapes.js";

const RETRY = { firstMs: 250, maxMs: 5000 };
// The gateway ticks every 15 seconds.
const SILENT_MS = 40_000;
/** Sent again after a reconnect, as doing them twice is doing them once. */
const REPEATABLE: readonly string[] = ["chat.send", "chat.press", "chat.wait", "chat.history"] satisfies Method[];
const TOO_BIG = 1009;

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
  params: unknown;
  isSent?: boolean;
  settle(frame: ResponseFrame<never>): void;
}

const lost = () =>
  new NatterError("The connection to the gateway was lost.", { code: "disconnected", retryable: true });

/** A refusal is a `NatterError` with the gateway's code. Calls made while it is disconnected wait. */
export class GatewayClient {
  /** Resolves at the first sign-in, and rejects if the client closes before that. */
  readonly ready: Promise<Hello>;
  readonly #options: ClientOptions;
  readonly #pending = new Map<ResponseFrame["id"], Pending>();
  /** The last sequence number seen in each chat that is followed. */
  readonly #followed = new Map<string, number>();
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
      this.#pending.set(this.#lastId, {
        method,
        params,
        settle: (frame) =>
          frame.ok ? resolve(frame.payload) : reject(new NatterError(frame.error.message, frame.error)),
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
    const history = await this.call("chat.history", { chat, limit });
    const after = history.messages.at(-1)?.seq ?? 0;
    this.#followed.set(chat, after);
    this.#subscribe(chat, after);
    return history;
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
    const { language, WebSocket } = this.#options;
    const socket = new WebSocket(`${url.replace(/^http/, "ws").replace(/\/$/, "")}/ws`);
    this.#socket = socket;
    this.#expectWord();

    const connect = { type: "req", id: 0, method: "connect", params: { auth: { token }, language } };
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
    } else if (frame.ok) this.#onSignedIn(frame.payload);
    else this.close(new NatterError(frame.error.message, frame.error));
  }

  #onEvent(frame: EventFrame): void {
    if (frame.event === "chat.rewound" && this.#followed.has(frame.payload.chat)) {
      this.#followed.set(frame.payload.chat, frame.payload.seq);
    }
    if (frame.event === "chat.message") {
      const { chat, message } = frame.payload;
      const seen = this.#followed.get(chat);
      if (seen === undefined || message.seq !== seen + 1) return;
      this.#followed.set(chat, message.seq);
    }
    this.#emit(frame.event, frame.payload);
  }

  #onSignedIn(hello: Hello): void {
    this.#isOpen = true;
    this.#failures = 0;
    for (const [chat, after] of this.#followed) this.#subscribe(chat, after);
    this.#sendPending();
    this.#emit("connection", { state: "open", hello });
  }

  #onLost(code?: number): void {
    if (this.#options.reconnect === false) {
      this.close(lost());
      return;
    }
    // What was too large would be so again.
    const error = code === TOO_BIG ? new NatterError("The message is too large.", { code: "too_large" }) : lost();
    this.#hangUp(error, ({ isSent, method }) => isSent === true && (code === TOO_BIG || !REPEATABLE.includes(method)));

    const delayMs = Math.min(RETRY.maxMs, RETRY.firstMs * 2 ** this.#failures);
    this.#failures += 1;
    this.#timer = setTimeout(() => this.#reconnect(), delayMs * (0.5 + Math.random() / 2));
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

  #sendPending(): void {
    for (const [id, pending] of this.#isOpen ? this.#pending : []) {
      const { method, params, isSent } = pending;
      if (!isSent) this.#socket?.send(JSON.stringify({ type: "req", id, method, params }));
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
