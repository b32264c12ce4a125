import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";

const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, invalidSession: 9, hello: 10, heartbeatAck: 11 };
export const INTENT = {
  guilds: 1,
  guildMessages: 1 << 9,
  guildReactions: 1 << 10,
  directMessages: 1 << 12,
  directReactions: 1 << 13,
  messageContent: 1 << 15,
};
const PRIVILEGED = (1 << 1) | (1 << 8) | INTENT.messageContent;
// Enough to resume after a short break, and little enough to leave a benchmark's memory alone.
const MAX_REPLAY = 1000;

interface Session {
  id: string;
  intents: number;
  sequence: number;
  sent: { sequence: number; frame: string }[];
  socket: WebSocket;
}

interface Greeting {
  token: string;
  /** The fields of READY, apart from the session's. */
  ready: object;
  serverId: string;
  server(): object;
}

/** Discord's gateway. An event with no session to go to is lost, as it is there. */
export class FakeGateway {
  /** The intents of each identify. */
  readonly identifies: number[] = [];
  /** How many shards the bot is told to open. Direct chats are on the first. */
  shards = 1;
  resumes = 0;
  connections = 0;
  /** The privileged intents that are turned on in the Developer Portal. */
  approvedIntents = INTENT.messageContent;
  sessionLimit = { total: 1000, remaining: 1000, reset_after: 86_400_000, max_concurrency: 1 };
  /** While this is set, each new socket is cut at once. */
  isDown = false;
  readonly #url: string;
  readonly #greeting: Greeting;
  readonly #sockets: WebSocketServer;
  /** By shard. */
  readonly #sessions = new Map<number, Session>();

  constructor(server: Server, url: string, greeting: Greeting) {
    this.#url = url;
    this.#greeting = greeting;
    this.#sockets = new WebSocketServer({ server }).on("connection", (socket) => this.#accept(socket));
  }

  get info() {
    return { url: this.#url, shards: this.shards, session_start_limit: this.sessionLimit };
  }

  get openSockets(): number {
    return this.#sockets.clients.size;
  }

  /** The shard that carries the server's events, by Discord's formula. */
  get serverShard(): number {
    return Number((BigInt(this.#greeting.serverId) >> 22n) % BigInt(this.shards));
  }

  /** Whether the latest session is sent the words of a server's messages that do not mention the bot. */
  get showsContent(): boolean {
    return Boolean((this.identifies.at(-1) ?? 0) & INTENT.messageContent);
  }

  dispatch(type: string, data: object, intent = 0): void {
    this.#send(this.#sessions.get("guild_id" in data ? this.serverShard : 0), type, data, intent);
  }

  #send(session: Session | undefined, type: string, data: object, intent = 0): void {
    if (!session || (session.intents & intent) !== intent) return;
    const sequence = ++session.sequence;
    const frame = JSON.stringify({ op: OP.dispatch, t: type, s: sequence, d: data });
    if (session.sent.push({ sequence, frame }) > MAX_REPLAY) session.sent.shift();
    session.socket.send(frame, () => {});
  }

  /** Cuts the sockets, with a close code or without. The session can be resumed. */
  drop(code?: number): void {
    for (const socket of this.#sockets.clients) code ? socket.close(code) : socket.terminate();
  }

  /** Cuts a shard's socket and forgets its session, so that an attempt to resume it is turned down. */
  invalidate(shard = 0): void {
    this.#sessions.get(shard)?.socket.terminate();
    this.#sessions.delete(shard);
  }

  #accept(socket: WebSocket): void {
    this.connections += 1;
    if (this.isDown) {
      socket.terminate();
      return;
    }
    socket.on("error", () => {});
    socket.on("close", (code) => {
      if (code !== 1000 && code !== 1001) return;
      for (const [shard, session] of this.#sessions) if (session.socket === socket) this.#sessions.delete(shard);
    });
    socket.on("message", (frame) => {
      const { op, d: data } = JSON.parse(String(frame));
      if (op === OP.heartbeat) socket.send(JSON.stringify({ op: OP.heartbeatAck }));
      else if (op !== OP.identify && op !== OP.resume) socket.close(4001);
      else if (data.token !== this.#greeting.token) socket.close(4004);
      else if (op === OP.identify) this.#identify(socket, data.intents, data.shard?.[0]);
      else this.#resume(socket, data.session_id, data.seq);
    });
    socket.send(JSON.stringify({ op: OP.hello, d: { heartbeat_interval: 41_250 } }));
  }

  #identify(socket: WebSocket, intents: number, shard = 0): void {
    this.identifies.push(intents);
    this.sessionLimit.remaining -= 1;
    if (intents & PRIVILEGED & ~this.approvedIntents) {
      socket.close(4014);
      return;
    }
    const id = randomUUID();
    const session = { id, intents, sequence: 0, sent: [], socket };
    this.#sessions.set(shard, session);

    const { ready, serverId, server } = this.#greeting;
    const guilds = shard === this.serverShard ? [{ id: serverId, unavailable: true }] : [];
    this.#send(session, "READY", { ...ready, guilds, v: 10, session_id: id, resume_gateway_url: this.#url });
    if (guilds.length > 0) this.#send(session, "GUILD_CREATE", server(), INTENT.guilds);
  }

  #resume(socket: WebSocket, id: string, lastSeen: number): void {
    const session = [...this.#sessions.values()].find((it) => it.id === id);
    if (!session) {
      socket.send(JSON.stringify({ op: OP.invalidSession, d: false }));
      return;
    }
    this.resumes += 1;
    session.socket = socket;
    for (const { sequence, frame } of session.sent) if (sequence > lastSeen) socket.send(frame);
    this.#send(session, "RESUMED", {});
  }
}
