import { clipLine } from "../../base/text.js";
import { findTimeZone, localTime } from "../../base/time.js";
import { DEFAULT_WORD } from "../directives/parse.js";
import type { Command } from "./command.js";

const MAX_NAME_LENGTH = 60;

/** It changes nothing but the sender's own zone, which holds in all their chats on the platform. */
export const timezone: Command = {
  name: "timezone",
  aliases: ["tz"],
  takes: "text",
  openTo: "everyone",
  run({ parts, message, texts, timeZone, text: argument }) {
    const describe = (zone: string) => texts.timeZone.current(zone, localTime(parts.store.now(), zone));
    const name = clipLine(argument, MAX_NAME_LENGTH);
    if (name === "") return { reply: `${describe(timeZone ?? parts.timeZone)}\n${texts.timeZone.howToSet}` };
    if (name.toLowerCase() === DEFAULT_WORD)
      return { reply: describe(findTimeZone(message.sender.timeZone) ?? parts.timeZone), timeZone: null };

    const chosen = findTimeZone(name);
    if (!chosen) return { reply: `${texts.timeZone.unknown(name)}\n${texts.timeZone.howToSet}` };
    return { reply: `${describe(chosen)}\n${texts.timeZone.jobsStay}`, timeZone: chosen };
  },
};
