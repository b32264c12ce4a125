import { format } from "../../channels/discord/render.js";
import { readDiscordMarkdown } from "../../src/testing/discord-markdown.js";
import { checked, messageBody } from "../../src/testing/discord-rules.js";
import { testChannelContract } from "./contract.js";
import { start } from "./discord-platform.js";

const readMarkup = (content) => readDiscordMarkdown(checked(messageBody, { content }).content).text;

testChannelContract({ id: "discord", start, format, readMarkup });
