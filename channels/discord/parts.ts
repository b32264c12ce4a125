import { type APIApplication, type APIUser, ApplicationFlags, Routes } from "discord.js";
import type { Attachment } from "natter/plugin-sdk";
import { Api, type ApiOptions } from "./api.js";
import { download } from "./attachments.js";
import { NO_MESSAGE_CONTENT } from "./errors.js";
import { Gateway } from "./gateway.js";
import { Interactions } from "./interactions.js";
import type { DiscordOptions } from "./options.js";
import { Receiver } from "./receive.js";
import { Roles } from "./roles.js";
import { Sender } from "./send.js";

const READS_MESSAGES = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

/** Everything that needs discord.js. None of it connects until it is used. */
export function assemble({
  linkPreview = false,
  threadPerQuestion = false,
  ...options
}: ApiOptions & Pick<DiscordOptions, "linkPreview" | "threadPerQuestion">) {
  const api = new Api(options);
  const interactions = new Interactions(api, linkPreview);
  return {
    interactions,
    roles: new Roles(api),
    sender: new Sender(api, linkPreview),
    receiver: new Receiver({ api, interactions, threadPerQuestion, gateway: new Gateway(options) }),
    check: async (signal: AbortSignal) => `@${(await api.call<APIUser>("GET", Routes.user(), { signal })).username}`,
    async checkGroups(signal: AbortSignal) {
      const { flags } = await api.call<APIApplication>("GET", Routes.currentApplication(), { signal });
      return flags & READS_MESSAGES ? undefined : NO_MESSAGE_CONTENT;
    },
    download: (attachment: Attachment, signal: AbortSignal) => download(api, attachment, signal),
  };
}
