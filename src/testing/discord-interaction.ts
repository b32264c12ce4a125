import { randomUUID } from "node:crypto";
import type { Chats } from "./discord-chats.js";
import { readDiscordMarkdown } from "./discord-markdown.js";
import { callbackBody, checked, DiscordRefusal, FLAGS, type MessageBody, messageBody } from "./discord-rules.js";

const DEADLINE_MS = 3000;

export const INTERACTION_TYPE = { command: 2, press: 3, autocomplete: 4 };
const RESPONSES = {
  [INTERACTION_TYPE.command]: [4, 5],
  [INTERACTION_TYPE.press]: [4, 5, 6],
  [INTERACTION_TYPE.autocomplete]: [8],
};

/** A slash command, a button press or a request for suggestions, and what the bot has made of it. */
export class FakeInteraction {
  readonly id: string;
  readonly token = randomUUID();
  /** The type of the first response. */
  response: number | undefined;
  /** Whether the chat shows that the bot "is thinking". */
  isLoading = false;
  /** What only the person who caused it was shown. */
  readonly whispers: string[] = [];
  suggestions: string[] = [];
  readonly #chats: Chats;
  readonly #chatId: string;
  readonly #type: number;
  readonly #createdAtMs = Date.now();
  #originalId: string | undefined;

  constructor(chats: Chats, { chatId, type, messageId }: { chatId: string; type: number; messageId?: string }) {
    this.id = chats.newId();
    this.#chats = chats;
    this.#chatId = chatId;
    this.#type = type;
    this.#originalId = messageId;
  }

  respond(body: unknown): void {
    if (this.response) throw new DiscordRefusal(400, 40060, "Interaction has already been acknowledged.");
    if (Date.now() - this.#createdAtMs > DEADLINE_MS) throw new DiscordRefusal(404, 10062, "Unknown interaction");
    const response = checked(
      callbackBody.refine(({ type }) => RESPONSES[this.#type]?.includes(type)),
      body,
    );

    this.response = response.type;
    this.isLoading = response.type === 5;
    if (response.type === 4) this.#originalId = this.#post(response.data);
    if (response.type === 8) this.suggestions = response.data.choices.map(({ value }) => value);
  }

  editOriginal(body: unknown): void {
    this.#checkAcknowledged();
    const message = checked(messageBody, body);
    if (this.isLoading) this.#originalId = this.#chats.send(this.#chatId, message, this.id).id;
    else this.#chats.edit(this.#chatId, this.#originalId ?? "", message);
    this.isLoading = false;
  }

  deleteOriginal(): void {
    this.#checkAcknowledged();
    if (!this.isLoading) this.#chats.delete(this.#chatId, this.#originalId ?? "");
    this.isLoading = false;
  }

  /** The first one after a deferral takes its place, and is as public as that was. */
  followUp(body: unknown): void {
    this.#checkAcknowledged();
    if (this.isLoading) this.editOriginal(body);
    else this.#post(checked(messageBody, body));
  }

  #post(body: MessageBody): string | undefined {
    if (!(body.flags & FLAGS.ephemeral)) return this.#chats.send(this.#chatId, body, this.id).id;
    this.whispers.push(readDiscordMarkdown(body.content).text);
    return undefined;
  }

  #checkAcknowledged(): void {
    if (!this.response) throw new DiscordRefusal(404, 10015, "Unknown Webhook");
  }
}
