import type { ChannelType } from "../../core/channel/channel-type.js";

/** Drops the prefixes and the mention marks that a person's id may be written with. */
export function plainId({ id: channel, openClaw }: ChannelType, id: unknown): unknown {
  const prefixes = [channel, ...(openClaw?.aliases ?? []), "user"].join("|");
  return typeof id === "string" ? id.replace(new RegExp(`^((${prefixes}):)+|^<@!?|>$`, "gi"), "") : id;
}

/** Reads where something is sent, such as `channel:456` or `-100123:topic:7`. */
export function readChat(type: ChannelType, written: unknown): { id: string; thread?: string } {
  const plain = String(plainId(type, String(written))).replace(/^(?:channel|group|direct|dm):/i, "");
  const [, id = plain, thread] = /^([^:]+):(?:topic:|thread:)?([\d.]+)$/.exec(plain) ?? [];
  return { id, thread };
}
