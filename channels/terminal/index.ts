import { randomUUID } from "node:crypto";
import { createInterface, type Interface } from "node:readline";
import type { Readable } from "node:stream";
import { type Channel, type ChannelContext, defineChannel } from "natter";
import { type Output, Screen } from "./screen.js";

const LOCAL = "local";
const MAX_LENGTH = 1_000_000;

export interface TerminalOptions {
  input: Readable & { isTTY?: boolean };
  output: Output;
  /** A language tag or a POSIX locale, such as `fa_IR.UTF-8`. */
  language?: string;
  /** The person has left, or piped input has ended and all of it is answered. */
  onEnd(): void;
}

/** A chat with whoever is at this machine, who is an owner. Piped lines are answered one after another. */
export function terminal({ input, output, language, onEnd }: TerminalOptions): Channel {
  const screen = new Screen(output);
  const isInteractive = Boolean(input.isTTY && output.isTTY);
  let lines: Interface | undefined;

  async function converse(reader: Interface, { receive }: ChannelContext): Promise<void> {
    for await (const line of reader) {
      screen.showPrompt();
      if (line.trim() === "") continue;
      const receipt = await receive({
        id: randomUUID(),
        conversation: { id: LOCAL, kind: "direct" },
        sender: { id: LOCAL, language, isOwner: true },
        text: line.replace(/^\uFEFF/, ""),
      });
      if (!isInteractive) await receipt.settled();
    }
    screen.attach(undefined);
    onEnd();
  }

  return defineChannel({
    id: "terminal",
    local: true,
    format: { maxLength: MAX_LENGTH, render: (content) => screen.render(content), fits: () => true },
    start(context) {
      lines = createInterface({
        input,
        output: isInteractive ? output : undefined,
        prompt: "you> ",
        crlfDelay: Number.POSITIVE_INFINITY,
      });
      if (isInteractive) {
        screen.attach(lines);
        input.on("keypress", () => screen.showPrompt());
      }
      converse(lines, context).catch(context.fail);
    },
    stop: () => lines?.close(),
    send: ({ kind, text }) => void screen.print(kind, text),
    preview: { isAvailable: () => isInteractive, show: ({ text }) => void screen.preview(text) },
  });
}
