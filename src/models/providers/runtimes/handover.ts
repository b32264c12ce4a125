import type { Message } from "../../../core/provider/provider.js";
import { asText } from "../messages.js";
import { estimateTokens } from "../tokens.js";

const OPENING = "[This chat began outside this session. What follows is its history, for you to carry on from.]";
const OMITTED = "[Older messages are left out.]";
const CLOSING = "[End of the history.]";
const CARRY_ON = "[Finish answering the user's latest message. The tool calls above have already run.]";

/** A conversation as one text, for a program that starts with no session. Its newest part is kept if it is too long. */
export function handOver(messages: readonly Message[], maxTokens: number): string {
  const last = messages.at(-1);
  const [earlier, latest] = last?.role === "user" ? [messages.slice(0, -1), last.text] : [messages, CARRY_ON];
  if (earlier.length === 0) return latest;

  const history = earlier.map(asText);
  let room = maxTokens;
  const tooOld = history.findLastIndex((text) => {
    room -= estimateTokens(text);
    return room < 0;
  });
  return [OPENING, ...(tooOld >= 0 ? [OMITTED] : []), ...history.slice(tooOld + 1), CLOSING, latest].join("\n\n");
}
