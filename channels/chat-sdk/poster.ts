import { type Button, isFinal, type OutboundMessage, Recent } from "natter/plugin-sdk";
import type { ChatSdkAdapter, SdkCard, SdkPostable } from "./adapter.js";
import { explain } from "./errors.js";
import { JOINER } from "./markup.js";
import type { Platform } from "./platform.js";

const MAX_BUTTONS = 24;
/** The text of a message that has only buttons. It reads the same in every language. */
const ABOVE_BUTTONS = "👇";
/** Starts the id that is reported for such a message. */
const BUTTONS_ID = "buttons:";

/** Adapters would replace `{{emoji:wave}}`, in code too. */
const withoutPlaceholders = (text: string) => text.replace(/\{\{(?=emoji:)/gi, `{{${JOINER}`);

function cardOf(content: string, buttons: readonly Button[]): { card: SdkCard } {
  const children = buttons.map(({ label, command }) => ({ type: "button" as const, id: command, label }));
  return {
    card: {
      type: "card",
      children: [
        { type: "text", content },
        { type: "actions", children },
      ],
    },
  };
}

/**
 * Posts and edits messages. Buttons come on a card, whose text most platforms show in another markup or cut short.
 * People must see a call as it is before they approve it, so the text goes as an ordinary message and the card follows.
 */
export class Poster {
  readonly #platform: Platform;
  readonly #adapter: ChatSdkAdapter;
  /** For each message whose buttons have yet to follow, the platform's id for its text. A retry does not repeat that. */
  readonly #awaitingButtons = new Recent<string>();

  constructor(platform: Platform, adapter: ChatSdkAdapter) {
    this.#platform = platform;
    this.#adapter = adapter;
  }

  async send(threadId: string, message: OutboundMessage): Promise<string> {
    const { maxButtons = MAX_BUTTONS, maxButtonTextLength = 0 } = this.#platform;
    const { id, buttons = [], files } = message;
    const text = this.#textOf(message);
    const uploads = files?.map(({ blob, name, mediaType }) => ({ data: blob, filename: name, mimeType: mediaType }));
    const postable = { ...this.#postableOf(text), files: uploads };
    if (buttons.length === 0 || buttons.length > maxButtons) return this.#post(threadId, postable, message);
    if (!files && text.length <= maxButtonTextLength) return this.#post(threadId, cardOf(text, buttons), message);

    const textId = this.#awaitingButtons.get(id) ?? (await this.#post(threadId, postable, message));
    this.#awaitingButtons.set(id, textId);
    // The text says what to type, so it does without buttons that are refused.
    const card = await this.#unlessRefused(this.#adapter.postMessage(threadId, cardOf(ABOVE_BUTTONS, buttons)));
    this.#awaitingButtons.delete(id);
    return card ? BUTTONS_ID + card.id : textId;
  }

  /** A message with buttons is edited only to remove them. */
  edit(threadId: string, messageId: string, message: OutboundMessage): Promise<unknown> {
    if (messageId.startsWith(BUTTONS_ID))
      return this.#adapter.deleteMessage(threadId, messageId.replace(BUTTONS_ID, ""));
    return this.#adapter.editMessage(threadId, messageId, this.#postableOf(this.#textOf(message)));
  }

  async #post(threadId: string, postable: SdkPostable, { replyToId }: OutboundMessage): Promise<string> {
    const reply = replyToId && (await this.#unlessRefused(this.#adapter.reply?.(threadId, replyToId, postable)));
    return (reply || (await this.#adapter.postMessage(threadId, postable))).id;
  }

  async #unlessRefused<Result>(call: Promise<Result> | undefined): Promise<Result | undefined> {
    return call?.catch((error) => (isFinal(explain(this.#platform.name, error)) ? undefined : Promise.reject(error)));
  }

  #textOf({ text, plain }: OutboundMessage): string {
    return withoutPlaceholders(plain ? this.#platform.format.render({ text, spans: [] }) : text);
  }

  #postableOf(text: string): SdkPostable {
    return this.#platform.hasOwnMarkup ? { raw: text } : { markdown: text };
  }
}
