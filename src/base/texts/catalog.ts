import { ar } from "./ar.js";
import { en, type Texts } from "./en.js";
import { fa } from "./fa.js";

export type { Texts };

/** A language that a plugin adds. Whatever it leaves out is said in English. */
export type Translation = {
  [Part in keyof Texts]?: Texts[Part] extends string | Texts["list"] ? Texts[Part] : Partial<Texts[Part]>;
};

export class Catalog {
  readonly #languages = new Map<string, Texts>(Object.entries({ en, ar, fa }));

  get locales(): string[] {
    return [...this.#languages.keys()];
  }

  add(locale: string, translation: Translation): void {
    const texts = { ...this.texts(locale.toLowerCase()) };
    for (const [part, translated] of Object.entries(translation)) {
      const merged = typeof translated === "object" ? { ...Reflect.get(texts, part), ...translated } : translated;
      Reflect.set(texts, part, merged);
    }
    this.#languages.set(locale.toLowerCase(), texts);
  }

  texts(locale: string): Texts {
    return this.#languages.get(locale) ?? en;
  }

  /** The locale to speak in: the configured one, or under `auto` the nearest to the sender's, such as `fa` for `fa-IR`. */
  choose(configured: string, senderLanguage = ""): string {
    const tag = (configured === "auto" ? senderLanguage : configured).toLowerCase();
    return [tag, tag.split(/[-_]/)[0] ?? ""].find((locale) => this.#languages.has(locale)) ?? "en";
  }
}
