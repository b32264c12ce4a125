// The one list of the channels that come with Natter. It imports nothing until asked, so reading their ids is free.

/** Each loads a channel's definition, which leaves the platform's SDK unloaded. Messages suggest the first. */
export const BUILT_IN_CHANNELS = {
  telegram: async () => (await import("../../channels/telegram/index.js")).telegramType,
  discord: async () => (await import("../../channels/discord/index.js")).discordType,
  slack: async () => (await import("../../channels/slack/index.js")).slackType,
  whatsapp: async () => (await import("../../channels/whatsapp/index.js")).whatsappType,
  teams: async () => (await import("../../channels/teams/index.js")).teamsType,
  googlechat: async () => (await import("../../channels/googlechat/index.js")).googlechatType,
  github: async () => (await import("../../channels/github/index.js")).githubType,
};
