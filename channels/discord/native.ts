import { type APIInteraction, InteractionType } from "discord.js";
import type { InboundMessage } from "natter/plugin-sdk";
import { conversationOf, senderOf } from "./inbound.js";

/** The message that a slash command or a button press stands for. */
export function readInteraction(interaction: APIInteraction): InboundMessage | undefined {
  const { id, channel, member, guild_id: serverId } = interaction;
  const user = member?.user ?? interaction.user;
  if (!user || !channel) return undefined;
  if (!isCommand(interaction) && interaction.type !== InteractionType.MessageComponent) return undefined;

  const { data, locale } = interaction;
  const parentId = "parent_id" in channel ? channel.parent_id : undefined;
  return {
    id,
    conversation: conversationOf({ id: channel.id, type: channel.type, parentId }, serverId),
    sender: { ...senderOf(user, member?.nick), language: locale, roles: member?.roles },
    text: "custom_id" in data ? data.custom_id : `/${data.name} ${argumentOf(data)}`.trim(),
    mentionedIds: "custom_id" in data ? undefined : (argumentOf(data).match(/(?<=<@!?)\d+(?=>)/g) ?? undefined),
    native: true,
  };
}

export function argumentOf({
  options = [],
}: {
  name: string;
  options?: readonly { name: string; value?: unknown }[];
}): string {
  return String(options[0]?.value ?? "");
}

export function isCommand(interaction: APIInteraction) {
  return interaction.type === InteractionType.ApplicationCommand;
}
