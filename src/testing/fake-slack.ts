import type { IncomingMessage, ServerResponse } from "node:http";
import { type LoopbackServer, sendJson, serveOnLoopback } from "./http.js";
import { SlackApi, type SlackUpload } from "./slack-api.js";
import { readSlackMessage } from "./slack-blocks.js";
import type { SlackEntry, SlackRecord } from "./slack-chats.js";
import { type Ack, SlackDelivery } from "./slack-delivery.js";
import { chatTypeOf, type Params, SlackRates, SlackRefusal, scopeOf } from "./slack-rules.js";

/** What the app was installed with. The fake grants and delivers nothing else. */
export interface SlackInstallation {
  scopes: string[];
  events: string[];
}

export interface SlackFailure {
  /** Defaults to `chat.postMessage`. */
  method?: string;
  /** Only calls for this chat. */
  channel?: string;
  error: string;
  status?: number;
  retryAfter?: number;
  /** Defaults to once. */
  times?: number;
}

/** A Slack workspace on loopback that refuses what Slack refuses, and sends an event again until it is acknowledged. */
export class FakeSlack extends SlackApi {
  readonly botToken = "xoxb-not-a-real-bot-token";
  readonly appToken = "xapp-not-a-real-app-token";
  readonly installation: SlackInstallation;
  readonly delivery: SlackDelivery;
  /** `refusal` is there if the fake refused of its own accord. */
  readonly calls: { method: string; params: Params; refusal?: string }[] = [];
  /** Failures to answer calls with, in place of the real result. */
  readonly failures: SlackFailure[] = [];
  /** Whether to answer 429 to an app that passes Slack's published rates. */
  limitsRates = false;
  /** Whether a file's address leads to the sign-in page, whatever the token. */
  asksToSignIn = false;
  /** Runs before each call is answered, and can hold it up. */
  beforeCall: (method: string, params: Params) => unknown = () => {};
  readonly #rates = new SlackRates();
  readonly #server: LoopbackServer;
  #lastId = 0;

  static async start(installation: SlackInstallation): Promise<FakeSlack> {
    const server = await serveOnLoopback((request, response, body) => fake.#answer(request, body, response));
    const fake: FakeSlack = new FakeSlack(server, installation);
    return fake;
  }

  private constructor(server: LoopbackServer, installation: SlackInstallation) {
    super();
    this.#server = server;
    this.installation = installation;
    this.tickets.root = `${server.url}/upload`;
    this.delivery = new SlackDelivery(server.server);
  }

  get apiRoot(): string {
    return `${this.#server.url}/api`;
  }

  /** The bot's messages in a chat and its threads, oldest first. */
  shown(channel: string): SlackEntry[] {
    return this.chats.in(channel).filter(({ view }) => view);
  }

  /** A person writes. `text` is in Slack's own form. `delivered` has the attempts that each of its events took. */
  say(user: string, channel: string, text: string, fields: Partial<SlackRecord> = {}) {
    const { record } = this.chats.add(channel, { user, text, ...fields });
    const events = [...this.#announce(channel, record), ...this.#announceMention(channel, record)];
    return { ts: record.ts, delivered: Promise.all(events) };
  }

  /** The author changes a message. A mention in the new text is reported again, under the message's old `ts`. */
  edit(channel: string, ts: string, text: string): Promise<number[]> {
    const { record } = this.chats.find(channel, ts);
    const previous_message = { ...record };
    const now = (Date.now() / 1000).toFixed(6);
    Object.assign(record, { text, edited: { user: record.user, ts: now.replace(/\d{6}$/, "000000") } });
    const change = { type: "message", subtype: "message_changed", hidden: true, ts: now, previous_message };
    return Promise.all([
      ...this.#announce(channel, { ...change, message: { ...record } }),
      ...this.#announceMention(channel, record),
    ]);
  }

  /** Somebody deletes a message. One that has replies leaves a tombstone. */
  delete(channel: string, ts: string): Promise<number[]> {
    const entry = this.chats.find(channel, ts);
    const event = { type: "message", hidden: true, ts: (Date.now() / 1000).toFixed(6), previous_message: entry.record };
    if (!entry.record.latest_reply) {
      this.chats.remove(entry);
      return Promise.all(this.#announce(channel, { ...event, subtype: "message_deleted", deleted_ts: ts }));
    }
    entry.record = { ts, thread_ts: ts, subtype: "tombstone", user: "USLACKBOT", text: "This message was deleted." };
    return Promise.all(this.#announce(channel, { ...event, subtype: "message_changed", message: entry.record }));
  }

  press(user: string, { channel, record, view }: SlackEntry, label: string): Promise<Ack> {
    return this.delivery.once("interactive", {
      ...this.#trigger(user),
      type: "block_actions",
      user: { id: user },
      channel: { id: channel },
      message: { ...record, blocks: view?.blocks },
      actions: view?.buttons.filter(({ text }) => text.text === label),
    });
  }

  /** A person presses a session's Stop button, which stops its streams and leaves its status to the app. */
  stop(user: string, channel: string, thread_ts: string): Promise<number> {
    const stopped = [...this.streams.open.keys()].filter(({ record }) => record.thread_ts === thread_ts);
    for (const entry of stopped) this.streams.open.delete(entry);
    const streaming_message_ts = stopped.map(({ record }) => record.ts);
    const event_ts = (Date.now() / 1000).toFixed(6);
    return this.delivery.event({
      type: "agent_session_stopped",
      user,
      channel,
      thread_ts,
      streaming_message_ts,
      event_ts,
    });
  }

  react(user: string, { channel, record }: SlackEntry, reaction: string, type = "reaction_added"): Promise<number> {
    const item = { type: "message", channel, ts: record.ts };
    return this.delivery.event({ type, user, reaction, item, item_user: record.user });
  }

  /** A person types a slash command and then `text`. */
  command(user: string, channel: string, text: string, command = "/natter"): Promise<Ack> {
    const payload = { ...this.#trigger(user), command, text, user_id: user, channel_id: channel };
    return this.delivery.once("slash_commands", payload);
  }

  /** Returns what a message says of the file. */
  upload(name: string, mimetype: string, bytes: Uint8Array): SlackUpload["file"] {
    const id = `F${++this.#lastId}`;
    const file = { id, name, mimetype, size: bytes.length, url_private_download: `${this.#server.url}/files/${id}` };
    this.uploads.set(id, { file, bytes });
    return file;
  }

  dropConnections(): void {
    this.delivery.dropSockets();
    this.#server.dropConnections();
  }

  close(): Promise<void> {
    this.delivery.close();
    return this.#server.close();
  }

  #trigger(user: string) {
    return { trigger_id: `trigger.${++this.#lastId}`, response_url: `${this.#server.url}/respond/${user}` };
  }

  #announce(channel: string, record: SlackRecord): Promise<number>[] {
    const { type, event } = chatTypeOf(channel);
    if (!this.installation.events.includes(event)) return [];
    return [this.delivery.event({ ...record, channel, channel_type: type })];
  }

  #announceMention(channel: string, record: SlackRecord): Promise<number>[] {
    const isMention = record.text?.includes(`<@${this.bot.user_id}>`) && !channel.startsWith("D");
    if (!isMention || !this.installation.events.includes("app_mention")) return [];
    return [this.delivery.event({ ...record, channel, type: "app_mention" })];
  }

  async #answer({ url = "", headers }: IncomingMessage, bytes: Buffer, response: ServerResponse): Promise<unknown> {
    const [, area, name = ""] = url.split("/");
    if (area === "upload") return response.writeHead(this.tickets.fill(name, bytes) ? 200 : 400).end();
    const body = String(bytes);
    const token = headers.authorization?.replace(/^Bearer /, "");
    if (area === "api") return this.#answerCall(name, Object.fromEntries(new URLSearchParams(body)), token, response);
    if (area === "respond") {
      this.whispers.push({ ...readSlackMessage(JSON.parse(body)), user: name });
      return response.end("ok");
    }

    const upload = this.uploads.get(name);
    if (!upload) return response.writeHead(404).end();
    if (token !== this.botToken || this.asksToSignIn)
      return response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end("<h1>Sign in to Slack</h1>");
    const isCanvas = upload.file.mimetype === "application/vnd.slack-docs";
    return response
      .writeHead(200, { "content-type": isCanvas ? "text/html; charset=utf-8" : upload.file.mimetype })
      .end(upload.bytes);
  }

  async #answerCall(method: string, params: Params, token: string | undefined, response: ServerResponse) {
    const call: FakeSlack["calls"][number] = { method, params };
    this.calls.push(call);
    await this.beforeCall(method, params);

    const failure = this.#failureFor(method, params);
    try {
      if (failure) throw new SlackRefusal(failure.error, failure);
      const result = { ok: true, ...this.#admitAndCall(method, params, token) };
      sendJson(response, 200, result, { "x-oauth-scopes": this.installation.scopes.join(",") });
    } catch (error) {
      if (!(error instanceof SlackRefusal)) throw error;
      const { status = 200, retryAfter, needed } = error.details;
      if (!failure) call.refusal = error.message;
      sendJson(
        response,
        status,
        { ok: false, error: error.message, needed },
        retryAfter && { "retry-after": retryAfter },
      );
    }
  }

  #failureFor(method: string, params: Params): SlackFailure | undefined {
    const failure = this.failures.find(
      ({ method: failing = "chat.postMessage", channel = params.channel, times = 1 }) =>
        failing === method && channel === params.channel && times > 0,
    );
    if (failure) failure.times = (failure.times ?? 1) - 1;
    return failure;
  }

  #admitAndCall(method: string, params: Params, token: string | undefined): object {
    const opensSocket = method === "apps.connections.open";
    if (token !== (opensSocket ? this.appToken : this.botToken)) throw new SlackRefusal("invalid_auth");
    if (opensSocket) return { url: `${this.#server.url.replace("http", "ws")}/link` };

    const needed = scopeOf(method, params);
    if (needed && !this.installation.scopes.includes(needed)) throw new SlackRefusal("missing_scope", { needed });
    if (this.limitsRates) this.#rates.count(method, params);

    const result = this.call(method, params);
    // An app hears its own messages too, though the answer to its call comes first.
    if (method === "chat.postMessage" && "channel" in result && "ts" in result) {
      const { channel, record } = this.chats.find(String(result.channel), String(result.ts));
      setImmediate(() => this.#announce(channel, record));
    }
    return result;
  }
}
