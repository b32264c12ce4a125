import {
  type APIInteraction,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  PermissionFlagsBits,
  PermissionsBitField,
  RESTJSONErrorCodes,
  Routes,
} from "discord.js";
import {
  type Conversation,
  type InboundMessage,
  type MenuItem,
  type OutboundMessage,
  type Receipt,
  Recent,
} from "natter/plugin-sdk";
import type { Api } from "./api.js";
import { suggest } from "./commands.js";
import { Refusal } from "./errors.js";
import { argumentOf, isCommand, readInteraction } from "./native.js";
import { bodyOf, channelOf } from "./send.js";

// Discord allows three seconds, which include the way here and the way back.
const DEFER_AFTER_MS = 1500;
// The token is good for fifteen minutes.
const GIVE_UP_AFTER_MS = 14 * 60_000;

interface Pending {
  interaction: APIInteraction;
  timer: NodeJS.Timeout;
  /** Discord takes only one first response. This is set when that is begun, and resolves with whether it deferred. */
  acknowledged?: Promise<boolean>;
}

/** Gives each slash command and button press the response that Discord waits for. */
export class Interactions {
  readonly #api: Api;
  readonly #linkPreview: boolean;
  readonly #pending = new Map<string, Pending>();
  /** By channel, the bot's permissions as of the latest interaction there. */
  readonly #permissions = new Recent<APIInteraction["app_permissions"]>();

  constructor(api: Api, linkPreview: boolean) {
    this.#api = api;
    this.#linkPreview = linkPreview;
  }

  /** Starts the clock, and returns the message that the interaction stands for, if it stands for one. */
  open(interaction: APIInteraction, menu: readonly MenuItem[]): InboundMessage | undefined {
    if (interaction.type === InteractionType.ApplicationCommandAutocomplete) {
      const item = menu.find(({ name }) => name === interaction.data.name);
      const choices = item ? suggest(item, argumentOf(interaction.data)) : [];
      this.#respond(interaction, InteractionResponseType.ApplicationCommandAutocompleteResult, { choices }).catch(
        ignore,
      );
    }
    const message = readInteraction(interaction);
    if (!message || this.#pending.has(message.id)) return undefined;
    this.#permissions.set(channelOf(message.conversation), interaction.app_permissions);

    const defer = () => {
      void this.#acknowledge(pending);
      pending.timer = setTimeout(() => this.#dismiss(pending).catch(ignore), GIVE_UP_AFTER_MS).unref();
    };
    const pending: Pending = { interaction, timer: setTimeout(defer, DEFER_AFTER_MS).unref() };
    this.#pending.set(message.id, pending);
    return message;
  }

  /** A command can be answered where the bot may not post, but a model's answer is an ordinary message. */
  canPost(conversation: Conversation): boolean {
    const granted = this.#permissions.get(channelOf(conversation));
    if (conversation.kind === "direct" || granted === undefined) return true;
    const { ViewChannel, SendMessages, SendMessagesInThreads } = PermissionFlagsBits;
    const needed = [ViewChannel, conversation.kind === "thread" ? SendMessagesInThreads : SendMessages];
    return new PermissionsBitField(BigInt(granted)).has(needed);
  }

  /** Responds now, unless a reply is on its way to do that. */
  settle(id: string, { hasReply, refusal }: Receipt): void {
    const pending = this.#pending.get(id);
    if (!pending || hasReply) return;
    (refusal ? this.#refuse(pending, refusal) : this.#dismiss(pending)).catch(ignore);
  }

  /** An edit leaves alone the fields that it does not name. If it fails, the buttons only stay. */
  removeUsedButtons({ type, message }: APIInteraction): void {
    if (type !== InteractionType.MessageComponent) return;
    const route = Routes.channelMessage(message.channel_id, message.id);
    this.#api.call("PATCH", route, { body: { components: [] } }).catch(ignore);
  }

  /** Sends a reply as the response to its cause. Resolves with `false` if it has to go as an ordinary message. */
  async answer(message: OutboundMessage): Promise<boolean> {
    const pending = this.#pending.get(message.causeId ?? "");
    if (!pending) return false;

    const isSent = await this.#show(pending, bodyOf(message, this.#linkPreview)).catch((error) => {
      if (error instanceof Refusal) return false;
      throw error;
    });
    this.#forget(pending);
    return isSent;
  }

  /** Can be tried again after a failure, and shows the reply once even if the failure hid a success. */
  async #show(pending: Pending, body: object): Promise<boolean> {
    const { interaction } = pending;
    if (pending.acknowledged) {
      await pending.acknowledged;
      // The original of a deferred press is the message with the buttons.
      if (!isCommand(interaction)) return false;
    } else {
      const response = this.#respond(interaction, InteractionResponseType.ChannelMessageWithSource, body);
      pending.acknowledged = response.then(
        () => false,
        () => {
          pending.acknowledged = undefined;
          return false;
        },
      );
      if (await response.then(() => true, falseIfAcknowledged)) return true;
      if (!isCommand(interaction)) return true;
    }
    await this.#api.call("PATCH", originalOf(interaction), { body, auth: false });
    return true;
  }

  async #refuse(pending: Pending, text: string): Promise<unknown> {
    const { interaction } = pending;
    const body = { ...bodyOf({ text, plain: true }, false), flags: MessageFlags.Ephemeral };
    if (!pending.acknowledged) {
      this.#forget(pending);
      return this.#respond(interaction, InteractionResponseType.ChannelMessageWithSource, body);
    }
    // What was deferred in public cannot become private.
    await this.#dismiss(pending);
    return this.#api.call("POST", Routes.webhook(interaction.application_id, interaction.token), { body, auth: false });
  }

  /** Ends the wait and leaves nothing in the chat. */
  async #dismiss(pending: Pending): Promise<void> {
    this.#forget(pending);
    const isDeferred = await this.#acknowledge(pending);
    if (isDeferred && isCommand(pending.interaction))
      await this.#api.call("DELETE", originalOf(pending.interaction), { auth: false });
  }

  #acknowledge(pending: Pending): Promise<boolean> {
    const type = isCommand(pending.interaction)
      ? InteractionResponseType.DeferredChannelMessageWithSource
      : InteractionResponseType.DeferredMessageUpdate;
    pending.acknowledged ??= this.#respond(pending.interaction, type).then(
      () => true,
      () => false,
    );
    return pending.acknowledged;
  }

  #forget({ interaction, timer }: Pending): void {
    clearTimeout(timer);
    this.#pending.delete(interaction.id);
  }

  #respond({ id, token }: APIInteraction, type: InteractionResponseType, data?: object): Promise<unknown> {
    return this.#api.call("POST", Routes.interactionCallback(id, token), { body: { type, data }, auth: false });
  }
}

function originalOf({ application_id, token }: APIInteraction) {
  return Routes.webhookMessage(application_id, token);
}

function falseIfAcknowledged(error: unknown): false {
  if (error instanceof Refusal && error.discordCode === RESTJSONErrorCodes.InteractionHasAlreadyBeenAcknowledged)
    return false;
  throw error;
}

/** Discord itself tells the person when a response does not come, and it cannot be made up for later. */
function ignore(): void {}
