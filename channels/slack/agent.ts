import type { webApi } from "@slack/bolt";
import { type Conversation, NatterError, type OutboundMessage } from "natter/plugin-sdk";
import type { Client } from "./client.js";
import { AgentSessions } from "./sessions.js";
import { Streams } from "./streams.js";

/** Sends with an agent's sessions and streams, where the app and the conversation have them. */
export class AgentClient {
  readonly sessions: AgentSessions;
  readonly streams: Streams;
  readonly #client: Client;

  constructor(api: webApi.WebClient, client: Client) {
    this.sessions = new AgentSessions(api);
    this.streams = new Streams(api, this.sessions);
    this.#client = client;
  }

  async send(message: OutboundMessage): Promise<{ messageId?: string }> {
    const messageId = await this.streams.start(message);
    if (messageId) return { messageId };
    const sent = await this.#client.send(message);
    this.#endIfAnswered(message);
    return sent;
  }

  async edit(messageId: string, message: OutboundMessage): Promise<void> {
    if (await this.streams.append(messageId, message)) return;
    await this.#client.edit(messageId, message);
    this.#endIfAnswered(message);
  }

  /** A draft that outlived its process may still be streaming, which shows only when deleting it is refused. */
  async delete(messageId: string, conversation: Conversation): Promise<void> {
    if (this.streams.isOpen(messageId)) await this.streams.stop(messageId, conversation);
    try {
      await this.#client.delete(messageId);
    } catch (error) {
      if (!(error instanceof NatterError && error.code === "refused" && this.sessions.covers(conversation)))
        throw error;
      await this.streams.stop(messageId, conversation);
      await this.#client.delete(messageId);
    }
  }

  /** If the turn goes on after all, its next sign of life sets the status again. */
  #endIfAnswered({ conversation, kind, draft, causeId }: OutboundMessage): void {
    if (!draft && !causeId && (kind === "answer" || kind === "notice")) void this.sessions.end(conversation);
  }
}
