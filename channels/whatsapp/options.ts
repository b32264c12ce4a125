import { type ChannelSettings, channelSettings, credential, httpUrl } from "natter/plugin-sdk";
import { z } from "zod";

export interface WhatsAppOptions extends ChannelSettings {
  /** A system user's token, with the permission `whatsapp_business_messaging`. */
  accessToken: string | undefined;
  /** From the app's basic settings. Meta signs each webhook with it. */
  appSecret: string | undefined;
  /** Meta's id for the bot's number, which is not the number itself. */
  phoneNumberId: string | undefined;
  /** Any text. Meta sends it back when the webhook is registered. */
  verifyToken: string | undefined;
  /** The version of the Graph API, such as `v25.0`. */
  apiVersion?: string;
  /** In place of `https://graph.facebook.com`. */
  apiUrl?: string;
  /** Tells this bot apart from others on WhatsApp. */
  accountId?: string;
}

export const schema = channelSettings.extend({
  accessToken: credential.meta({ description: "A system user's token", defaultsTo: "`WHATSAPP_ACCESS_TOKEN`" }),
  appSecret: credential.meta({ description: "What Meta signs webhooks with", defaultsTo: "`WHATSAPP_APP_SECRET`" }),
  phoneNumberId: z
    .preprocess(
      (id) => (Number.isSafeInteger(id) ? String(id) : id),
      credential.regex(/^\d+$/, { error: "must be the id that the API Setup page shows below the phone number." }),
    )
    .meta({ description: "Meta's id for the bot's number", defaultsTo: "`WHATSAPP_PHONE_NUMBER_ID`" }),
  verifyToken: credential.meta({
    description: "What Meta sends back when the webhook is registered",
    defaultsTo: "`WHATSAPP_VERIFY_TOKEN`",
  }),
  apiVersion: credential
    .regex(/^v\d+\.\d+$/, { error: "must be a version such as v25.0." })
    .optional()
    .meta({ description: "The version of the Graph API", defaultsTo: "`v25.0`" }),
  apiUrl: httpUrl.optional().meta({ description: "The address of the platform's API", defaultsTo: "the platform's" }),
});

export type Keys = Omit<z.output<typeof schema>, keyof ChannelSettings>;
