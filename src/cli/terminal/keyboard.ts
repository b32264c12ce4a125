import { emitKeypressEvents, type Key } from "node:readline";
import type { Readable } from "node:stream";

export type Input = Readable & { setRawMode(isRaw: boolean): unknown };

interface Listeners {
  /** `chord` is such as `tab`, `ctrl-c` or `alt-return`. */
  onKey(chord: string, text: string | undefined, key: Key): void;
  onPaste(text: string): void;
}

/** Returns what gives the keyboard back. */
export function readKeyboard(input: Input, { onKey, onPaste }: Listeners): () => void {
  let pasted: string | undefined;

  function listen(text: string | undefined, key: Key): void {
    if (key.name === "paste-start") pasted = "";
    else if (pasted === undefined) onKey(`${key.ctrl ? "ctrl-" : ""}${key.meta ? "alt-" : ""}${key.name}`, text, key);
    else if (key.name !== "paste-end") pasted += text ?? "";
    else {
      onPaste(pasted);
      pasted = undefined;
    }
  }

  emitKeypressEvents(input);
  input.setRawMode(true);
  input.on("keypress", listen).resume();
  return () => {
    input.off("keypress", listen).pause();
    input.setRawMode(false);
  };
}
