// biome-ignore-all assist/source/organizeImports: the exports go from everyday to expert.

// Testing a bot
export { type TestBot, type TestBotOptions, testBot } from "./test-bot.js";
export type { SayOptions, SentMessage } from "./test-channel.js";
export { type ScriptedModel, type ScriptStep, type SeenRequest, scriptedModel } from "./scripted-model.js";
export { assertCacheable } from "./cacheable.js";

// Servers on loopback, for the real adapters and SDKs to talk to
export { FakeTelegram } from "./fake-telegram.js";
export { FakeDiscord } from "./fake-discord.js";
export { FakeSlack } from "./fake-slack.js";
export type { ShownFile } from "./multipart.js";
export { FakeModel } from "./fake-model.js";
export { StrictProvider } from "./strict-provider.js";

// Testing an adapter of your own
export { type ChannelHarness, channelContract } from "./channel-contract.js";
export type { GroupHarness } from "./group-contract.js";
export { type FakeVendor, type ProviderHarness, providerContract, type VendorAnswer } from "./provider-contract.js";
export type { ContractCase, ContractOptions } from "./contract.js";
