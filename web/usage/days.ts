import { DAY_MS } from "../parts/time.js";
import { language } from "../texts/texts.js";

// A report's days are already in the bot's time zone, and must not be moved to the reader's.
const dayFormat = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeZone: "UTC" });

export const formatDay = (day: string) => dayFormat.format(Date.parse(day));

/** Both days are counted. */
export const countDays = (from: string, until: string) => (Date.parse(until) - Date.parse(from)) / DAY_MS + 1;
