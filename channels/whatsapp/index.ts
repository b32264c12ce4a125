import { bridge, type Platform, renderChatMarkup } from "natter/chat-sdk";
import { type Channel, type ChannelType, checkChannelOptions } from "natter/plugin-sdk";
import { schema, type WhatsAppOptions } from "./options.js";

export type { WhatsAppOptions };

const PERSON = {
  // Someone who hides their number has an id for each business, such as US.13491208655302741918.
  pattern: /^(\d{5,15}|[A-Z]{2}\.[A-Za-z\d.]+)$/,
  description: "a phone number with its country code and no + or spaces, such as 15551234567",
};

/** A number on the WhatsApp Cloud API. It needs the package `@chat-adapter/whatsapp`, which is loaded on first use. */
export function whatsapp({ accountId, ...options }: WhatsAppOptions): Channel {
  const checked = checkChannelOptions("whatsapp", schema, options);
  const { accessToken, appSecret, phoneNumberId, verifyToken, apiVersion, apiUrl, ...settings } = checked;
  const keys = { accessToken, appSecret, phoneNumberId, verifyToken, apiVersion, apiUrl };

  const platform: Platform = {
    id: "whatsapp",
    name: "WhatsApp",
    idShapes: { person: PERSON, group: { pattern: /(?!)/, description: "no group, as the bot cannot join one" } },
    // One token can serve several numbers.
    secrets: [`${phoneNumberId}:${accessToken}`, accessToken, appSecret, verifyToken],
    format: { maxLength: 4096, render: renderChatMarkup },
    hasOwnMarkup: true,
    features: ["typing", "replies", "check"],
    typingLastsMs: 20_000,
    // A document may have 100 MB, but the chat's other replies wait while a file goes up.
    files: { maxBytes: 50 * 1024 * 1024, maxCaptionLength: 900 },
    maxButtons: 3,
    maxButtonTextLength: 1024,
    replyWindowMs: 24 * 60 * 60_000,
    // WhatsApp allows a message every six seconds to one person, with bursts of 45, and 80 a second in all.
    rates: { direct: { perSecond: 1 / 6, burst: 40 }, overall: { perSecond: 40, burst: 40 } },
    load: async (logger) => (await import("./dialect.js")).loadDialect(keys, logger),
  };
  return bridge(platform, { ...settings, accountId });
}

/** What the configuration file and the command line know of WhatsApp. */
export const whatsappType: ChannelType<WhatsAppOptions> = {
  id: "whatsapp",
  name: "WhatsApp",
  schema,
  env: {
    accessToken: "WHATSAPP_ACCESS_TOKEN",
    phoneNumberId: "WHATSAPP_PHONE_NUMBER_ID",
    appSecret: "WHATSAPP_APP_SECRET",
    verifyToken: "WHATSAPP_VERIFY_TOKEN",
  },
  needsSection: true,
  hints: {
    accessToken: "a system user's token, from Meta's business settings",
    phoneNumberId: "from the app's API Setup page",
    appSecret: "from the app's basic settings",
    verifyToken: "any text that you make up, and give Meta with the webhook",
  },
  afterInit: "Give Meta a public address that leads to /webhooks/whatsapp/default, and subscribe it to `messages`.",
  unlikeOpenClaw: { key: "whatsapp", reason: "OpenClaw links a phone, and Natter needs a number on Meta's Cloud API" },
  create: whatsapp,
};
