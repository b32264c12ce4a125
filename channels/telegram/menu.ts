import type { LanguageCode } from "grammy/types";
import type { Api } from "grammy/web";
import type { MenuItem } from "natter/plugin-sdk";
import { head } from "natter/plugin-sdk";
import { forGrammy } from "./signal.js";

const MAX_COMMANDS = 100;
const MAX_DESCRIPTION_LENGTH = 256;

/** Sets the command menu in each language. English is the one for anyone whose language has none. */
export async function publishMenu(api: Api, menu: readonly MenuItem[], signal: AbortSignal): Promise<void> {
  const languages = Object.keys(menu[0]?.descriptions ?? {}).filter(isLanguageCode);
  for (const language of languages) {
    const commands = menu.slice(0, MAX_COMMANDS).map(({ name, descriptions }) => ({
      command: name,
      description: head(descriptions[language] ?? name, MAX_DESCRIPTION_LENGTH),
    }));
    await api.setMyCommands(commands, language === "en" ? {} : { language_code: language }, forGrammy(signal));
  }
}

function isLanguageCode(locale: string): locale is LanguageCode {
  return /^[a-z]{2}$/.test(locale);
}
