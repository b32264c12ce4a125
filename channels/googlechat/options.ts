import { type ChannelSettings, channelSettings, credential, httpUrl } from "natter/plugin-sdk";
import { z } from "zod";

export interface GoogleChatOptions extends ChannelSettings {
  /** A service account's key: the JSON that Google gives, as text or parsed. */
  credentials: string | { client_email: string; private_key: string } | undefined;
  /** The app's public address, exactly as in its configuration. Google's tokens must be made out to it. */
  endpointUrl: string | undefined;
  /** The service account that the app's configuration shows. Google's tokens must be from it. */
  workspaceAddOnServiceAccountEmail: string | undefined;
  /** With domain-wide delegation, the user as whom a thread's earlier messages are read. */
  impersonateUser?: string;
  /** In place of `https://chat.googleapis.com`. */
  apiUrl?: string;
  /** Tells this bot apart from others on Google Chat. */
  accountId?: string;
}

function parsed(written: unknown): unknown {
  try {
    return typeof written === "string" ? JSON.parse(written) : written;
  } catch {
    return written;
  }
}

const NOT_A_KEY = { error: "must be the JSON of a service account's key, with client_email and private_key." };
const key = z.object({ client_email: z.string(NOT_A_KEY), private_key: z.string(NOT_A_KEY) }, NOT_A_KEY);

export const schema = channelSettings.extend({
  credentials: z
    .union([z.string(), z.record(z.string(), z.unknown())])
    .transform(parsed)
    .pipe(key)
    .meta({ description: "A service account's key, as JSON", defaultsTo: "`GOOGLE_CHAT_CREDENTIALS`" }),
  endpointUrl: credential
    .regex(/^https:\/\/\S+$/, { error: "must be the https:// address in the app's configuration." })
    .meta({ description: "The app's public address", defaultsTo: "`GOOGLE_CHAT_ENDPOINT_URL`" }),
  workspaceAddOnServiceAccountEmail: credential
    .regex(/^service-\d+@gcp-sa-gsuiteaddons\.iam\.gserviceaccount\.com$/, {
      error: "must be the address that the app's configuration shows, which starts with service- and a number.",
    })
    .meta({
      description: "Whom Google calls the app as",
      defaultsTo: "`GOOGLE_CHAT_WORKSPACE_ADDON_SERVICE_ACCOUNT_EMAIL`",
    }),
  impersonateUser: credential.optional().meta({ description: "The user as whom threads are read" }),
  apiUrl: httpUrl.optional().meta({ description: "The address of the platform's API", defaultsTo: "the platform's" }),
});

export type Keys = Omit<z.output<typeof schema>, keyof ChannelSettings>;
