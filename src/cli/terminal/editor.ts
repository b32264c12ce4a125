import { createInterface, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { inert } from "../../base/text.js";

const HISTORY_SIZE = 200;
// Readline edits one line, so a line break is held as a code point that Unicode keeps out of text.
const BREAK = "\uFDD0";

const toLine = (text: string) => inert(text.replace(/\r\n?|[\n\u2028\u2029]/g, BREAK));
const toText = (line: string) => line.replaceAll(BREAK, "\n");

/** The message being written. Readline does the editing and keeps the history, and draws nothing. */
export class Editor {
  readonly #readline: Interface;

  /** `history` is oldest first. */
  constructor(history: readonly string[]) {
    this.#readline = createInterface({
      input: new PassThrough(),
      terminal: true,
      history: history.map(toLine).reverse(),
      historySize: HISTORY_SIZE,
    });
    // Left to itself, readline would suspend the process with the terminal still raw.
    this.#readline.on("SIGTSTP", () => {});
  }

  get text(): string {
    return toText(this.#readline.line);
  }

  get beforeCursor(): string {
    return this.text.slice(0, this.#readline.cursor);
  }

  insert(text: string): void {
    this.#readline.write(toLine(text));
  }

  press(text: string | undefined, key: Key): void {
    this.#readline.write(toLine(text ?? ""), key);
  }

  /** Empties it into the history. */
  take(): string {
    const { text } = this;
    this.press("", { name: "return" });
    return text;
  }
}
