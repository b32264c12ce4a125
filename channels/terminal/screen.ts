import { clearLine, cursorTo, type Interface } from "node:readline";
import type { Writable } from "node:stream";
import { stripVTControlCharacters, styleText } from "node:util";
import { type Markup, type MessageKind, type RichText, renderMarkup, renderPlainText } from "natter";

export type Output = Writable & { isTTY?: boolean; columns?: number };

// A model or a file must not be able to send the terminal commands.
const CONTROL_CHARACTERS = /[^\P{Cc}\n\t]/gu;

const COLORS = {
  bold: "bold",
  heading: "bold",
  italic: "italic",
  strike: "strikethrough",
  code: "cyan",
  pre: "cyan",
  quote: "dim",
} as const;

const ansi: Markup = {
  escape: (text) => text.replace(CONTROL_CHARACTERS, ""),
  wrap(style, content) {
    if (style.kind !== "link") return styleText(COLORS[style.kind], content);
    return `${styleText("underline", content)} (${style.href.replace(CONTROL_CHARACTERS, "")})`;
  },
};

/** Writes messages above the prompt, and previews on the line where the next message will go. */
export class Screen {
  readonly #output: Output;
  #prompt: Interface | undefined;

  constructor(output: Output) {
    this.#output = output;
  }

  attach(prompt: Interface | undefined): void {
    this.#prompt = prompt;
    prompt?.prompt();
  }

  render(content: RichText): string {
    return this.#output.isTTY ? renderMarkup(content, ansi) : renderPlainText(content).replace(CONTROL_CHARACTERS, "");
  }

  print(kind: MessageKind, text: string): void {
    const isAside = this.#output.isTTY && (kind === "tool" || kind === "trace");
    this.#clear();
    this.#output.write(`${isAside ? styleText("dim", text) : text}\n${kind === "tool" ? "" : "\n"}`);
    this.#prompt?.prompt(true);
  }

  /** Shows the end of the text on one line, unless the person has begun to type there. */
  preview(text: string): void {
    if (this.#prompt?.line !== "") return;
    // Half the width, as some characters take two columns and the line must not wrap.
    const room = Math.floor((this.#output.columns ?? 80) / 2) - 1;
    const line = [...stripVTControlCharacters(text).replace(/\s+/g, " ")].slice(-room).join("");
    this.#clear();
    this.#output.write(styleText("dim", `…${line}`));
  }

  /** Takes a preview off the line that the person is typing on. */
  showPrompt(): void {
    this.#prompt?.prompt(true);
  }

  #clear(): void {
    if (!this.#prompt) return;
    cursorTo(this.#output, 0);
    clearLine(this.#output, 0);
  }
}
