import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { oneAtATime } from "../../base/runners.js";
import { writeWhole } from "../../base/write-whole.js";
import type { ChatMessage, GatewayClient } from "../../server/api/client.js";
import { chunksOf } from "../../server/api/files.js";

/** Saves the files that the bot sends in a private temporary folder. A model names them, so they go nowhere that matters. */
export class Downloads {
  readonly #client: GatewayClient;
  readonly #chat: string;
  readonly #warn: (text: string) => void;
  readonly #inOrder = oneAtATime();
  #folder: string | undefined;

  constructor(client: GatewayClient, chat: string, warn: (text: string) => void) {
    this.#client = client;
    this.#chat = chat;
    this.#warn = warn;
  }

  /** Starts to save a message's files, and returns the message with a line for each that says where. */
  take(message: ChatMessage): ChatMessage {
    const { seq, files = [], footer } = message;
    const lines = files.map(({ name }, index) => {
      this.#folder ??= mkdtempSync(join(tmpdir(), "natter-files-"));
      const path = join(this.#folder, `${seq}-${index + 1}`, basename(name));
      this.#inOrder(() => writeWhole(path, chunksOf(this.#client, { chat: this.#chat, seq, index }))).catch((error) =>
        this.#warn(`${name} was not saved. ${messageOf(error)}`),
      );
      return `📎 ${path}`;
    });
    return lines.length > 0 ? { ...message, footer: [...lines, footer].filter(Boolean).join("\n") } : message;
  }

  idle(): Promise<void> {
    return this.#inOrder(async () => {});
  }
}
