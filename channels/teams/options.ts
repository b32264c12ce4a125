import { type ChannelSettings, channelSettings, credential, httpUrl } from "natter/plugin-sdk";
import type { z } from "zod";

export interface TeamsOptions extends ChannelSettings {
  /** The Azure Bot's Microsoft App ID. */
  appId: string | undefined;
  /** The value of one of the app's client secrets. */
  appPassword: string | undefined;
  /** The id of the directory that the app is registered in. */
  appTenantId: string | undefined;
  /** In place of the service URL that each message comes with. */
  apiUrl?: string;
  /** Tells this bot apart from others on Teams. */
  accountId?: string;
}

const guid = credential.regex(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, {
  error: "is not an id from the Azure Bot's Configuration page, which looks like 00000000-0000-0000-0000-000000000000.",
});

export const schema = channelSettings.extend({
  appId: guid.meta({ description: "The Azure Bot's Microsoft App ID", defaultsTo: "`TEAMS_APP_ID`" }),
  appPassword: credential.meta({ description: "The value of a client secret", defaultsTo: "`TEAMS_APP_PASSWORD`" }),
  appTenantId: guid.meta({ description: "The id of the app's directory", defaultsTo: "`TEAMS_APP_TENANT_ID`" }),
  apiUrl: httpUrl.optional().meta({ description: "The address of the platform's API", defaultsTo: "the platform's" }),
});

export type Keys = Omit<z.output<typeof schema>, keyof ChannelSettings>;
