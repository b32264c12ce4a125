import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { approvalIn } from "../../src/server/api/approvals.js";
import type { ChatMessage } from "../../src/server/api/client.js";
import { ActionButton } from "../parts/action-button.js";
import { Code, Copy } from "../parts/code.js";
import { Directed } from "../parts/directed.js";
import { IconButton } from "../parts/icon.js";
import { Markdown } from "../parts/markdown.js";
import { formatMoment } from "../parts/time.js";
import { t } from "../texts/texts.js";

// For platforms that cannot fold it, reasoning comes as a heading and a quotation.
const THINKING_HEADING = /^\*\*.+\*\*\n\n(?=>)/;

const unquoted = (markdown: string) =>
  THINKING_HEADING.test(markdown) ? markdown.replace(THINKING_HEADING, "").replace(/^> ?/gm, "") : markdown;

interface Props extends Partial<ChatMessage> {
  kind: ChatMessage["kind"];
  /** It is still being written. */
  isLive?: boolean;
  /** Asks for this answer anew. */
  onRetry?(): void;
  /** The buttons that rate this answer. */
  thumbs?: ComponentChildren;
  children?: ComponentChildren;
}

export function Message({ kind, text, markdown, code, footer, atMs, isLive, onRetry, thumbs, children }: Props) {
  if (kind === "thinking") {
    return (
      <details class="message thinking" open={isLive}>
        <summary>{t.chat.thinking}</summary>
        <Markdown source={unquoted(markdown ?? "")} />
      </details>
    );
  }
  if (kind === "tool" && code) {
    return (
      <details class="message tool">
        <Directed as="summary" text={text ?? ""} />
        <Code text={code} />
      </details>
    );
  }

  const canCopy = kind === "answer" && markdown && !isLive;
  return (
    <article
      class={`message ${kind}`}
      aria-busy={isLive}
      title={kind === "user" && atMs ? formatMoment(atMs) : undefined}
    >
      {text && <Directed text={text} />}
      {markdown && <Markdown source={markdown} />}
      {code && <Code text={code} />}
      {(footer || canCopy) && (
        <footer>
          {canCopy && <Copy text={markdown} />}
          {thumbs}
          {onRetry && <IconButton icon="again" label={t.chat.retry} onClick={onRetry} />}
          {footer && <Directed as="bdi" text={footer} />}
        </footer>
      )}
      {children}
    </article>
  );
}

interface ButtonsProps {
  message: ChatMessage;
  /** The keys of the presses that the bot has answered. */
  answered: ReadonlySet<string | undefined>;
  /** Of the request for approval that is waiting. Any other has been answered, or has lapsed. */
  approvalId: string | undefined;
  /** An answer has come since, as it does after a press that starts a turn. */
  isOutdated: boolean;
  press(command: string, idempotencyKey: string): Promise<unknown>;
}

/** A message's buttons share one key, so only the first press counts, from whichever tab. */
export function Buttons({ message, answered, approvalId, isOutdated, press }: ButtonsProps) {
  const { id, buttons } = message;
  const [isPressed, setIsPressed] = useState(false);
  const key = `press:${id}`;
  const approval = approvalIn(message);
  const isSettled = approval ? approval.approve.command !== `/approve ${approvalId}` : isOutdated || isPressed;
  if (!buttons?.length || answered.has(key) || isSettled) return null;
  return (
    <div class="buttons">
      {buttons.map(({ label, command }) => (
        <ActionButton key={command} label={label} action={() => press(command, key).then(() => setIsPressed(true))} />
      ))}
    </div>
  );
}
