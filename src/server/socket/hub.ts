import { EventEmitter, once } from "node:events";
import { type IncomingMessage, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import { logFault } from "../../base/logging/logger.js";
import { KeyedRunner } from "../../base/runners.js";
import { SECOND_MS } from "../../base/time.js";
import { createIntake } from "../../chat/intake/intake.js";
import { partsOf, type Services } from "../../chat/services.js";
import type { BotEvent } from "../../state/events.js";
import { hasChatLog } from "../../state/outbox/chat-log.js";
import { readRow } from "../admin/rows.js";
import { CLOSE_CODES, MAX_FRAME_BYTES, TICK_MS } from "../api/limits.js";
import type { Identify } from "../api/tokens.js";
import { refuseForeign } from "../http/origins.js";
import { webAccount } from "../web-channel.js";
import { Connection, type Shared } from "./connection.js";

const MAX_CONNECTIONS = 1000;
const SWEEP_MS = 3 * SECOND_MS;

/** A process's sockets, and the bot's events on their way to them. */
export class Hub {
  readonly #shared: Shared;
  readonly #allowedOrigins: readonly string[];
  readonly #unsubscribe: () => void;
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES });
  readonly #connections = new Set<Connection>();
  // One at a time for each session, so that an older row never follows a newer one.
  readonly #changed = new KeyedRunner((key) => this.#announce(key));
  readonly #timers = [
    setInterval(() => this.#connections.forEach((connection) => void connection.tick()), TICK_MS),
    setInterval(() => this.#feeds().forEach((feed) => void feed.flush()), SWEEP_MS),
  ];

  constructor(services: Services, identify: Identify, allowedOrigins: readonly string[]) {
    const account = webAccount(services.store);
    const topics = new EventEmitter().setMaxListeners(0);
    const intake = createIntake(() => partsOf(services), account).receive;
    const web = { services, account, intake, previews: new Map(), topics };
    this.#shared = { services, identify, web };
    this.#allowedOrigins = allowedOrigins;
    this.#unsubscribe = services.broadcast.subscribe((event) => this.#handle(event));
  }

  accept(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const refusal = this.#refuse(request);
    if (refusal) {
      const [status, text] = refusal;
      const headers = `Connection: close\r\nContent-Type: text/plain\r\nContent-Length: ${text.length}`;
      stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${text}`, () => stream.destroy());
      return;
    }

    this.#server.handleUpgrade(request, stream, head, (socket) => {
      const connection = new Connection(socket, stream, this.#shared);
      this.#connections.add(connection);
      socket.on("close", () => this.#connections.delete(connection));
    });
  }

  recheckTokens(): void {
    for (const connection of this.#connections) connection.recheckToken();
  }

  async close(): Promise<void> {
    this.#unsubscribe();
    for (const timer of this.#timers) clearInterval(timer);
    const closed = once(this.#server, "close");
    this.#server.close();
    for (const connection of this.#connections) connection.close(CLOSE_CODES.goingAway, "The bot is stopping.");
    await Promise.all([closed, this.#changed.idle()]);
  }

  #refuse({ url = "", headers }: IncomingMessage): [status: number, text: string] | undefined {
    if (url.split("?")[0] !== "/ws") return [404, "The socket is at /ws."];
    const foreign = refuseForeign(headers, this.#allowedOrigins);
    if (foreign) return [403, foreign];
    return this.#connections.size < MAX_CONNECTIONS ? undefined : [503, "There are too many connections."];
  }

  #handle(event: BotEvent): void {
    const { previews, topics } = this.#shared.web;
    if (event.type === "session") {
      if (this.#connections.size > 0) this.#changed.wake(event.session);
      topics.emit(event.session, event);
    }
    if (!("to" in event) || !hasChatLog(event.to)) return;

    const { id } = event.to.conversation;
    if (event.type === "preview") previews.set(id, { id: event.id, kind: event.kind, markdown: event.markdown });
    if (event.type === "preview_ended") previews.delete(id);
    topics.emit(id, event);
  }

  #feeds() {
    return [...this.#connections].flatMap(({ feeds }) => [...feeds.values()]);
  }

  async #announce(key: string): Promise<void> {
    const { services } = this.#shared;
    try {
      const row = await readRow(partsOf(services), key);
      for (const connection of this.#connections) connection.tellOf(row);
    } catch (error) {
      logFault(services.log, error, "announcing a session's change");
    }
  }
}
