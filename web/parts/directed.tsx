import type { ComponentChildren } from "preact";
import { directionOf, signedWordsIn } from "../../src/base/direction.js";

/** Keeps `C++` and `/think` whole in right-to-left text. The marks are in the style sheet, so a copy does not hold them. */
export function withLatinKept(text: string): ComponentChildren[] {
  const words = signedWordsIn(text);
  const nodes = words.flatMap(({ start, end }, i) => [
    text.slice(words[i - 1]?.end ?? 0, start),
    <span key={start} class="latin">
      {text.slice(start, end)}
    </span>,
  ]);
  return [...nodes, text.slice(words.at(-1)?.end ?? 0)];
}

/** An empty box follows the page, as its placeholder does. */
export const directionOfBox = (text: string) => (text ? directionOf(text) : undefined);

/** Plain text, laid out the way that most of it reads. */
export function Directed({
  text,
  as: Tag = "p",
  ...rest
}: {
  text: string;
  as?: "p" | "summary" | "bdi";
  class?: string;
  role?: "alert";
}) {
  const dir = directionOf(text);
  return (
    <Tag dir={dir} {...rest}>
      {dir === "rtl" ? withLatinKept(text) : text}
    </Tag>
  );
}
