import { recall } from "../shell/preferences.js";
import { ar } from "./ar.js";
import { en } from "./en.js";
import { fa } from "./fa.js";

export const LANGUAGES = { en, ar, fa };

const isSpoken = (code: string): code is keyof typeof LANGUAGES => Object.hasOwn(LANGUAGES, code);

/** It holds for as long as the page is open, as the gateway is told it at sign-in. */
export const language =
  [recall("language"), ...navigator.languages].map((tag) => tag.replace(/-.*/, "")).find(isSpoken) ?? "en";

export const t = LANGUAGES[language];
