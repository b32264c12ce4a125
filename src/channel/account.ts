import type { z } from "zod";
import { keyOf } from "../backend/backend.js";
import { checked } from "../config/check.js";
import { renderPlainText } from "../markdown/rich-text.js";
import type { Channel } from "./channel.js";
import type { Conversation } from "./messages.js";
import { channelSettings } from "./settings.js";

/** A channel as the core sees it, with its settings checked and its defaults filled in. */
export interface Account {
  /** Names the account in storage and in logs, as `telegram:default`. */
  key: string;
  channelId: string;
  accountId: string;
  channel: Channel;
  dmPolicy: NonNullable<Settings["dmPolicy"]>;
  groupPolicy: NonNullable<Settings["groupPolicy"]>;
  allowFrom: ReadonlySet<string>;
  groups: ReadonlyMap<string, NonNullable<Settings["groups"]>[string]>;
  streams: boolean;
  paced: boolean;
}

type Settings = z.output<typeof channelSettings>;

/** Where a reply goes. */
export interface Address {
  account: string;
  conversation: Conversation;
}

export function toAccount(channel: Channel): Account {
  const { id: channelId, accountId = "default" } = channel;
  const settings = checked(channelSettings, channel.settings ?? {}, ["channels", channelId]);

  return {
    key: keyOf(channelId, accountId),
    channelId,
    accountId,
    channel,
    dmPolicy: settings.dmPolicy ?? "pairing",
    groupPolicy: settings.groupPolicy ?? "allowlist",
    allowFrom: idsOn(channelId, settings.allowFrom ?? []),
    groups: new Map(Object.entries(settings.groups ?? {})),
    streams: settings.streaming?.mode !== "off",
    paced: settings.pacing ?? true,
  };
}

/** For the gateway's own ways in. Whoever asked reads the replies from the store, so nothing starts it or sends to it. */
export function toUnconnectedAccount(channel: Omit<Channel, "format" | "start" | "send">): Account {
  const format = { maxLength: Number.POSITIVE_INFINITY, render: renderPlainText };
  return toAccount({ ...channel, local: true, format, start() {}, send: () => undefined });
}

/** Names a person across channels, as configuration does. */
export function personId(channelId: string, senderId: string): string {
  return `${channelId}:${senderId}`;
}

/** In a channel's own lists, `123` and `telegram:123` are the same person. */
export function idsOn(channelId: string, ids: readonly string[]): Set<string> {
  const prefix = personId(channelId, "");
  return new Set(ids.map((id) => (id.startsWith(prefix) ? id.slice(prefix.length) : id)));
}
