const MASK = "[secret]";
// A shorter value is a placeholder such as "none", and masking it would garble ordinary words.
const MIN_SECRET_LENGTH = 8;

const TOKEN_SHAPES = [
  /(?<!\d)\d{6,12}:[\w-]{30,}/, // Telegram
  /\b[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}/, // Discord
  /\bx(?:ox[abeprs]|app)-[\w-]{10,}/, // Slack
  /\bsk-[\w-]{16,}/, // most model vendors
  /\bAIza[\w-]{30,}/, // Google
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/, // AWS
  /\b(?:gh[oprsu]|github_pat)_\w{20,}/, // GitHub
  /(?<=\bBearer )[\w.~+/=-]{16,}/,
  /(?<=:\/\/[\w.%-]{0,64}:)[^\s/@"]{1,256}(?=@)/, // the password in a URL
];
const ANY_TOKEN = new RegExp(TOKEN_SHAPES.map((shape) => shape.source).join("|"), "g");

export const holdsToken = (text: string) => text.search(ANY_TOKEN) >= 0;

/** The secrets that this process knows of, so that they can be kept out of logs and chats. */
export class Secrets {
  readonly #lasting = new Set<string>();
  readonly #rotating = new Map<string, { current: string[]; previous: string[] }>();
  /** Longest first, as one may hold another. */
  #known: string[] = [];

  add(...values: (string | undefined)[]): void {
    for (const spelling of spellingsOf(values)) this.#lasting.add(spelling);
    this.#gather();
  }

  /** For tokens that are renewed again and again. Only the latest two sets under a name are kept. */
  rotate(name: string, ...values: (string | undefined)[]): void {
    const [current, previous] = [spellingsOf(values), this.#rotating.get(name)?.current ?? []];
    if (current.join() === previous.join()) return;
    this.#rotating.set(name, { current, previous });
    this.#gather();
  }

  #gather(): void {
    const rotating = [...this.#rotating.values()].flatMap(({ current, previous }) => [...current, ...previous]);
    this.#known = [...new Set([...this.#lasting, ...rotating])].sort((a, b) => b.length - a.length);
  }

  /** Hides the known secrets, and leaves all other text as it is. */
  maskKnown(text: string): string {
    return this.#known.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
  }

  /** Also hides anything shaped like a token. */
  mask(text: string): string {
    return this.maskKnown(text).replace(ANY_TOKEN, MASK);
  }
}

/** A log line is JSON, where a quote or backslash in a secret is spelled differently. */
function spellingsOf(values: (string | undefined)[]): string[] {
  const secrets = values.filter((value) => value !== undefined).filter(({ length }) => length >= MIN_SECRET_LENGTH);
  return secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
}
