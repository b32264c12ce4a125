import { setMaxListeners } from "node:events";
import type { Readable } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import type { WebSocket } from "ws";
import { NatterError } from "../../base/errors.js";
import { readJson } from "../../base/json.js";
import { logFault } from "../../base/logging/logger.js";
import { oneAtATime } from "../../base/runners.js";
import { SECOND_MS } from "../../base/time.js";
import { partsOf, type Services } from "../../chat/services.js";
import { OPERATIONS } from "../admin/operations.js";
import { maySee } from "../admin/sessions.js";
import { dispatch, type Handlers, isMethod } from "../api/dispatch.js";
import { CLOSE_CODES, MAX_OPEN_REQUESTS } from "../api/limits.js";
import {
  connectParams,
  type EventFrame,
  type Fault,
  type Hello,
  type Method,
  PROTOCOL_VERSION,
  type ResponseFrame,
  requestFrame,
} from "../api/protocol.js";
import type { SessionRow } from "../api/shapes.js";
import type { Identify } from "../api/tokens.js";
import type { Feed } from "../web-chat/feed.js";
import { CHAT, type ChatCall, type Web } from "../web-chat/methods.js";

const CONNECT_WITHIN_MS = 10 * SECOND_MS;
const CLOSE_WITHIN_MS = SECOND_MS;
const MAX_UNREAD_BYTES = 8 << 20;
const MAX_BYTES_BEFORE_SIGN_IN = 16 << 10;

const HANDLERS: Handlers<Method, ChatCall> = { ...OPERATIONS, ...CHAT };

type Id = ResponseFrame["id"];
/** What all of a client's calls have in common. Each takes its own snapshot of the configuration. */
type SignedIn = Omit<ChatCall, "parts">;

/** What all of a process's connections have in common. */
export interface Shared {
  services: Services;
  web: Web;
  identify: Identify;
}

/** One client. Whatever it does wrong ends its own request or connection, and nothing else. */
export class Connection {
  readonly feeds = new Map<string, Feed>();
  readonly #socket: WebSocket;
  readonly #shared: Shared;
  readonly #gone = new AbortController();
  readonly #deadline = setTimeout(() => this.#expel("Send connect first."), CONNECT_WITHIN_MS);
  #call: SignedIn | undefined;
  #token = "";
  #openRequests = 0;
  #bytesBeforeSignIn = 0;
  #wasHeardSincePing = true;

  /** `stream` is what the socket runs on, where a frame can be seen before it is whole. */
  constructor(socket: WebSocket, stream: Readable, shared: Shared) {
    this.#socket = socket;
    this.#shared = shared;
    setMaxListeners(Number.POSITIVE_INFINITY, this.#gone.signal);
    socket
      .on("message", (data) => this.#receive(String(data)))
      // The library has already closed it, with the code that says why.
      .on("error", () => {})
      .on("close", () => this.#end());
    stream.on("data", ({ length }: Buffer) => this.#hear(stream, length));
  }

  tick(): void {
    if (!this.#wasHeardSincePing) this.#expel("The client does not answer pings.");
    if (!this.#call) return;
    this.#wasHeardSincePing = false;
    this.#socket.ping();
    void this.#send({ type: "event", event: "tick", payload: {} });
  }

  tellOf(session: SessionRow): void {
    if (!this.#call || !maySee(this.#call.caller, session)) return;
    void this.#send({ type: "event", event: "sessions.changed", payload: { session } });
  }

  /** A client whose token still has some scope gets that by signing in again. */
  recheckToken(): void {
    if (!this.#call) return;
    const { user, scopes } = this.#call.caller;
    if (!isDeepStrictEqual(this.#shared.identify(this.#token), { user, scopes })) this.#expel("The token has changed.");
  }

  close(code: number, reason: string): void {
    this.#end();
    this.#socket.close(code, reason);
    setTimeout(() => this.#socket.terminate(), CLOSE_WITHIN_MS).unref();
  }

  #expel(reason: string): void {
    this.close(CLOSE_CODES.policyViolation, reason);
  }

  #end(): void {
    clearTimeout(this.#deadline);
    this.#gone.abort();
    for (const feed of this.feeds.values()) feed.close();
  }

  /** Any byte is a sign of life: on a slow link, the answer to a ping waits behind the file that is being sent. */
  #hear(stream: Readable, bytes: number): void {
    this.#wasHeardSincePing = true;
    if (this.#call) return;

    // Someone without a token must not be able to make the process hold a whole frame.
    this.#bytesBeforeSignIn += bytes;
    if (this.#bytesBeforeSignIn <= MAX_BYTES_BEFORE_SIGN_IN) return;
    this.close(CLOSE_CODES.tooBig, "Send connect first.");
    stream.pause();
  }

  #receive(text: string): void {
    if (this.#gone.signal.aborted) return;
    const frame = readJson(text, requestFrame);
    if (!frame) {
      this.#turnAway(null, { code: "bad_frame", message: 'A frame must be JSON: {type:"req",id,method,params}.' });
    } else if (this.#call) {
      void this.#answer(this.#call, frame);
    } else if (frame.method === "connect") {
      this.#signIn(frame.id, frame.params);
    } else {
      this.#turnAway(frame.id, { code: "unauthorized", message: "Send connect first." });
    }
  }

  #signIn(id: Id, params: unknown): void {
    const { services, web, identify } = this.#shared;
    const given = connectParams.safeParse(params).data;
    const known = given && identify(given.auth.token);
    if (!known) {
      this.#turnAway(id, { code: "unauthorized", message: "The token is missing or wrong." });
      return;
    }

    clearTimeout(this.#deadline);
    this.#token = given.auth.token;
    const caller = { ...known, language: given.language, timeZone: given.timeZone };
    this.#call = {
      caller,
      web,
      feeds: this.feeds,
      uploads: oneAtATime(),
      signal: this.#gone.signal,
      emit: (frame) => this.#send(frame),
    };
    const locale = services.registry.catalog.choose(services.snapshot().config.messages.locale, caller.language);
    const payload: Hello = { protocol: PROTOCOL_VERSION, user: caller.user, scopes: [...caller.scopes], locale };
    void this.#send({ type: "res", id, ok: true, payload });
  }

  async #answer(
    signedIn: SignedIn,
    { id, method, params }: { id: Id; method: string; params?: unknown },
  ): Promise<void> {
    const call = { ...signedIn, parts: partsOf(this.#shared.services) };
    this.#openRequests += 1;
    try {
      if (this.#openRequests > MAX_OPEN_REQUESTS) {
        throw new NatterError(`Wait for some of the ${MAX_OPEN_REQUESTS} open requests.`, { code: "too_many" });
      }
      if (!isMethod(method)) throw new NatterError(`There is no method "${method}".`, { code: "unknown_method" });
      void this.#send({ type: "res", id, ok: true, payload: await dispatch(HANDLERS, call, method, params) });
    } catch (error) {
      if (!call.signal.aborted) void this.#send({ type: "res", id, ok: false, error: this.#describe(error, method) });
    } finally {
      this.#openRequests -= 1;
    }
  }

  #describe(error: unknown, method: string): Fault {
    if (error instanceof NatterError) return { code: error.code, message: error.message };
    logFault(this.#shared.services.log, error, `answering ${method}`);
    return { code: "internal", message: "Something went wrong. The bot's log has the cause." };
  }

  #turnAway(id: Id, error: Fault): void {
    void this.#send({ type: "res", id, ok: false, error });
    this.#expel(error.message);
  }

  async #send(frame: ResponseFrame | EventFrame): Promise<void> {
    if (this.#gone.signal.aborted) return;
    if (this.#socket.bufferedAmount > MAX_UNREAD_BYTES) this.#expel("The client reads too slowly.");
    else await new Promise((sent) => this.#socket.send(JSON.stringify(frame), sent));
  }
}
