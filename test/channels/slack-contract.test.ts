import { format } from "../../channels/slack/render.js";
import { readSlackMessage } from "../../src/testing/slack-blocks.js";
import { testChannelContract } from "./contract.js";
import { start } from "./slack-platform.js";

const readMarkup = (rendered) => readSlackMessage(JSON.parse(rendered)).text;

testChannelContract({ id: "slack", start, format, readMarkup, slash: "!" });
