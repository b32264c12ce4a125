import { useEffect, useRef, useState } from "preact/hooks";
import type { MenuRow } from "../../src/server/api/client.js";
import { t } from "../texts/texts.js";

interface Suggestion {
  text: string;
  description?: string;
}

/** Commands while the first word is being typed, and then that command's choices. */
function suggest(menu: readonly MenuRow[], typed: string): Suggestion[] {
  const [, word, separator, start = ""] = /^\/([\w-]*)(?:([ :])(\S*))?$/.exec(typed.toLowerCase()) ?? [];
  if (word === undefined) return [];
  if (!separator) {
    const items = menu.filter(({ name }) => name.startsWith(word));
    return items.map(({ name, description }) => ({ text: `/${name} `, description }));
  }
  const choices = menu.find(({ name }) => name === word)?.choices ?? [];
  return choices
    .filter((choice) => choice.toLowerCase().startsWith(start))
    .map((choice) => ({ text: `/${word}${separator}${choice}` }));
}

export function useCompletion(menu: readonly MenuRow[], typed: string, accept: (text: string) => void) {
  const [moved, setMoved] = useState<{ typed: string; index: number; isDismissed?: boolean }>();
  const current = moved?.typed === typed ? moved : undefined;
  const found = current?.isDismissed ? [] : suggest(menu, typed);
  const suggestions = found.length === 1 && found[0]?.text === typed ? [] : found;
  const index = current?.index ?? 0;

  /** Says whether the key was for the list. */
  function takeKey({ key, shiftKey }: KeyboardEvent): boolean {
    const { length } = suggestions;
    const active = suggestions[index];
    if (!active || shiftKey) return false;

    // What is already whole, such as `/status`, is sent by Enter unless something else was picked.
    const isWhole = !current && (typed.endsWith(" ") || suggestions.some(({ text }) => text.trim() === typed));
    if (key === "ArrowDown") setMoved({ typed, index: (index + 1) % length });
    else if (key === "ArrowUp") setMoved({ typed, index: (index + length - 1) % length });
    else if (key === "Escape") setMoved({ typed, index, isDismissed: true });
    else if (key === "Tab" || (key === "Enter" && !isWhole)) accept(active.text);
    else return false;
    return true;
  }
  return { suggestions, index, accept, takeKey, activeId: suggestions.length > 0 ? `suggestion-${index}` : undefined };
}

export function Suggestions({ suggestions, index, accept }: ReturnType<typeof useCompletion>) {
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => void list.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index]);
  if (suggestions.length === 0) return null;

  return (
    <div id="suggestions" role="listbox" aria-label={t.chat.commands} tabIndex={0} ref={list}>
      {suggestions.map(({ text, description }, i) => (
        <div
          key={text}
          id={`suggestion-${i}`}
          role="option"
          tabIndex={-1}
          aria-selected={i === index}
          onMouseDown={(event) => {
            event.preventDefault();
            accept(text);
          }}
        >
          <bdi dir="ltr">{text}</bdi> <span class="muted clipped">{description}</span>
        </div>
      ))}
    </div>
  );
}
