import type { ChannelType } from "../../core/channel/channel-type.js";
import type { Env } from "../../core/config/environment.js";
import { VENDORS } from "../../models/providers/profiles/vendors.js";
import type { Project } from "./project.js";

/** What the form and the flags both arrive at. */
export interface Answers {
  model: string;
  baseUrl?: string;
  channel?: ChannelType;
  apiRoot?: string;
  owner?: string;
  /** By variable. */
  secrets: Env;
}

const STARTER = {
  "workspace/AGENTS.md": `# Instructions

You are an assistant in a chat. Answer briefly, in the language that you are addressed in.
Say so when you do not know, and ask before you do anything that cannot be undone.
`,
  "workspace/HEARTBEAT.md": "<!-- List what the bot should check every 30 minutes. An empty list costs nothing. -->\n",
};

const providerOf = (model: string) => model.split("/")[0] ?? "";
const vendorOf = (model: string) => VENDORS.find(({ id }) => id === providerOf(model));

export const variableName = (...words: PropertyKey[]) => words.join("_").replace(/\W+/g, "_").toUpperCase();

/** The variables that may hold the key for a model. The first is the usual one. */
export function keyVariablesOf(model: string): readonly string[] {
  return vendorOf(model)?.keyVariables ?? [variableName(providerOf(model), "api_key")];
}

/** Where there are no direct chats, there is no pairing. */
const hasPairing = ({ schema }: ChannelType) => "dmPolicy" in schema.shape;

function sectionFor(channel: ChannelType, apiRoot: string | undefined) {
  const apiKey = "apiUrl" in channel.schema.shape ? "apiUrl" : "apiRoot";
  return { ...(hasPairing(channel) && { dmPolicy: "pairing" }), ...(apiRoot && { [apiKey]: apiRoot }) };
}

export function projectOf({ model, baseUrl, channel, apiRoot, owner, secrets }: Answers): Project {
  // A known vendor and a channel find their usual variables by themselves.
  const ownKey = vendorOf(model) ? undefined : keyVariablesOf(model).find((name) => secrets[name]);
  const provider = { baseUrl, ...(ownKey && { apiKey: `\${${ownKey}}` }) };
  const person = channel && owner && !owner.includes(":") ? `${channel.id}:${owner}` : owner;

  const settings = {
    ...(baseUrl && { models: { providers: { [providerOf(model)]: provider } } }),
    agents: { defaults: { model, workspace: "workspace" } },
    ...(channel && { channels: { [channel.id]: sectionFor(channel, apiRoot) } }),
    ...(person && { commands: { ownerAllowFrom: [person] } }),
  };
  return { settings, variables: secrets, extras: STARTER };
}

export function nextSteps({ channel, owner }: Answers): string {
  if (!channel) return "Run `natter chat` to talk to the bot.";
  const pairing = " It answers with a code: `natter pairing approve <code> --owner` makes you its owner.";
  const start = `Run \`natter start\`, and message the bot on ${channel.id}.${owner || !hasPairing(channel) ? "" : pairing}`;
  return channel.afterInit ? `${channel.afterInit}\n${start}` : start;
}
