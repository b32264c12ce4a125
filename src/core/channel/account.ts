import type { z } from "zod";
import { renderPlainText } from "../../base/markdown/rich-text.js";
import { keyOf } from "../../storage/backend.js";
import { checked } from "../config/check.js";
import type { Channel, HttpHandler } from "./channel.js";
import type { Conversation } from "./messages.js";
import { channelSettings, DEFAULT_HISTORY_LIMIT } from "./settings.js";

/** The channel of the web app, and of the terminal and editors. */
export const WEB = "web";
/** The channel of `natter agent`. */
export const CLI = "cli";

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
  historyLimit: number;
  streams: boolean;
  paced: boolean;
}

export type AccountName = Pick<Account, "channelId" | "accountId">;

type Settings = z.output<typeof channelSettings>;

/** Where a reply goes. */
export interface Address {
  account: string;
  conversation: Conversation;
}

/** Serves accounts' webhooks. The server implements it, and chooses their paths. */
export interface WebhookHost {
  /** Resolves with the local URL that the platform's requests must reach. */
  addWebhook(account: AccountName, handle: HttpHandler): Promise<string>;
  removeWebhook(account: AccountName): Promise<void>;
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
    historyLimit: settings.historyLimit ?? DEFAULT_HISTORY_LIMIT,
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
export function senderIdOf(channelId: string, person: string): string {
  const prefix = personId(channelId, "");
  return person.startsWith(prefix) ? person.slice(prefix.length) : person;
}

export function idsOn(channelId: string, ids: readonly string[]): Set<string> {
  return new Set(ids.map((id) => senderIdOf(channelId, id)));
}

export const isOn = (channelId: string, person: string) => person.startsWith(personId(channelId, ""));

/** Of people on any channel, the ids of those on this one. */
export function peopleOn(channelId: string, people: readonly string[]): string[] {
  return people.filter((person) => isOn(channelId, person)).map((person) => senderIdOf(channelId, person));
}
