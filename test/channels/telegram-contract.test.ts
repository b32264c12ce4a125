import { format } from "../../channels/telegram/render.js";
import { readTelegramHtml } from "../../src/testing/telegram-html.js";
import { testChannelContract } from "./contract.js";
import { start } from "./telegram-platform.js";

testChannelContract({ id: "telegram", start, format, readMarkup: (html) => readTelegramHtml(html).text });
