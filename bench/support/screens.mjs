const MAX_WAIT_MS = 120_000;

/** The usage footer comes with an answer's last piece, and never with a draft. */
const FOOTER = /Usage: \S+ in \/ \S+ out/;

/** What each person is shown. */
export class Screens {
  #watchers = new Map();

  show = (person, text) => this.#watchers.get(String(person))?.(text);

  /** Resolves with all that the person is shown from now, up to a text that matches. */
  until(person, pattern, timeoutMs = MAX_WAIT_MS) {
    const seen = [];
    return new Promise((resolve, reject) => {
      const complain = () => reject(new Error(`${person} was never shown ${pattern}. The last text: ${seen.at(-1)}`));
      const timer = setTimeout(complain, timeoutMs);
      this.#watchers.set(String(person), (text) => {
        seen.push(text);
        if (!pattern.test(text)) return;
        clearTimeout(timer);
        this.#watchers.delete(String(person));
        resolve(seen.join("\n"));
      });
    });
  }

  /** Makes a function that says something by `say`, and resolves with what the person is then shown, up to `ending`. */
  asking(say) {
    return async (person, text, ending = FOOTER, fields) => {
      const [shown] = await Promise.all([this.until(person, ending), say(person, text, fields)]);
      return shown;
    };
  }
}
