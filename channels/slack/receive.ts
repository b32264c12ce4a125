import type { ChannelContext, InboundMessage } from "natter/plugin-sdk";
import type { Client } from "./client.js";
import type { Identity } from "./inbound.js";
import { fromCommand, fromPress, fromReaction, fromStop } from "./native.js";
import type { Handle, MessageEvent, Press, ReactionEvent, SlackMessage, SlashCommand } from "./payloads.js";
import { escapeText } from "./render.js";
import { deletionIn, versionIn } from "./revisions.js";
import type { AgentSessions } from "./sessions.js";

interface Needs {
  me: Identity;
  client: Client;
  sessions: AgentSessions;
  read(channel: string, message: SlackMessage): Promise<InboundMessage | undefined>;
  /** The id of someone's chat with the bot, if it is known. */
  directChatOf(user: string): string | undefined;
}

/** What becomes of a payload, whether it came by the socket or by HTTP. */
export function handlerFor(
  { receive, forget, rate, menu, log }: ChannelContext,
  { me, client, sessions, read, directChatOf }: Needs,
): Handle {
  const lastInChannel = new Map<string, Promise<unknown>>();

  /** A message that needs a look-up is not overtaken by a later one that needs none. */
  async function takeMessage(channel: string, event: MessageEvent): Promise<undefined> {
    const deletion = deletionIn(event, me);
    const version = deletion ? undefined : versionIn(event);
    const before = Promise.allSettled([lastInChannel.get(channel)]);
    const turn = Promise.resolve(version && read(channel, version.message)).finally(() => before);
    lastInChannel.set(channel, turn);
    try {
      const message = await turn;
      if (message) await receive({ ...message, editedAtMs: version?.editedAtMs });
      if (deletion) await forget(deletion);
    } finally {
      if (lastInChannel.get(channel) === turn) lastInChannel.delete(channel);
    }
  }

  async function takeNative(message: InboundMessage, { response_url }: Press | SlashCommand) {
    if (response_url) client.responseUrls.set(message.id, response_url);
    return (await receive(message)).refusal;
  }

  async function takePress(press: Press): Promise<undefined> {
    const message = fromPress(press, me);
    if (!message) return;
    const refusal = await takeNative(message, press);
    if (!refusal) return void client.removeButtons(press).catch(() => log.debug("Could not remove used buttons."));
    explainRefusal(message, refusal);
  }

  function explainRefusal({ sender, conversation }: InboundMessage, refusal: string): void {
    client
      .whisper(sender.id, conversation, refusal)
      .catch(() => log.debug("Could not tell someone why their button did nothing."));
  }

  /** Slack leaves the session's status to the app. */
  async function takeStop(message: InboundMessage): Promise<undefined> {
    const { refusal } = await receive(message);
    if (refusal) explainRefusal(message, refusal);
    else void sessions.end(message.conversation, { evenIfUnknown: true });
  }

  async function takeReaction(event: ReactionEvent): Promise<undefined> {
    const feedback = fromReaction(event, me);
    if (feedback) await rate(feedback);
  }

  async function takeCommand(command: SlashCommand): Promise<object | undefined> {
    // `/ticket …` stands for `/natter ticket …`, if the bot has a command of that name.
    const isInMenu = menu.some(({ name }) => `/${name}` === command.command);
    const whole = isInMenu ? { ...command, text: `${command.command} ${command.text}`.trim() } : command;
    const refusal = await takeNative(fromCommand(whole, me, directChatOf(command.user_id)), command);
    return refusal ? { response_type: "ephemeral", text: escapeText(refusal) } : undefined;
  }

  return async (payload) => {
    switch (payload.type) {
      case "event_callback": {
        const { event } = payload;
        if (event.type === "agent_session_stopped") return takeStop(fromStop(event, me));
        if (event.type === "reaction_added" || event.type === "reaction_removed") return takeReaction(event);
        return event.type === "message" || event.type === "app_mention" ? takeMessage(event.channel, event) : undefined;
      }
      case "block_actions":
        return takePress(payload);
      case "url_verification":
        return { challenge: payload.challenge };
      default:
        return payload.command ? takeCommand(payload) : undefined;
    }
  };
}
