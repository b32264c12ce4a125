import { untilAborted, withTimeLimit } from "../../base/abort.js";
import { SECOND_MS } from "../../base/time.js";
import type { Attachment } from "../channel/messages.js";
import type { MessageContext } from "../message-context.js";

const OWN_CODE_LIMIT_MS = 10 * SECOND_MS;

/**
 * What `onMessage` or `beforeReply` decides. `"drop"` sends nothing, `{ reply }` sends that text instead, and returning
 * nothing lets it through.
 *
 * @example
 * api.onMessage(({ text }): Ruling => (text.includes("casino") ? "drop" : undefined));
 */
export type Ruling = "drop" | { reply: string } | undefined;

// biome-ignore lint/suspicious/noConfusingVoidType: a hook that lets everything through has no return statement.
type Rule<Context> = (context: Context) => Ruling | void | Promise<Ruling | void>;

/**
 * Runs for an admitted message that would reach the model or a command of your own, before anything is downloaded or
 * paid for. If it throws, or takes over ten seconds, the message goes no further and its sender is told of a fault.
 *
 * @example
 * const officeHours: OnMessage = () => (new Date().getHours() < 8 ? { reply: "We open at eight." } : undefined);
 */
export type OnMessage = Rule<
  MessageContext & {
    /** As typed, with any directives. */
    text: string;
    /** With the conversation, it names this message. After a crash a hook can run twice, and this is then the same. */
    messageId: string;
    /** The text of the message that it replies to, which the model would see too. */
    quote: string | undefined;
    attachments: readonly Omit<Attachment, "ref">[];
    /** Aborts at the time limit. */
    signal: AbortSignal;
  }
>;

/**
 * Runs for what the model wrote, before anybody sees or hears any of it, and so answers no longer stream. If it throws, or
 * takes over ten seconds, the text is withheld and the chat is told of a fault.
 *
 * @example
 * const hideCards: BeforeReply = ({ text }) => ({ reply: text.replace(/\d{16}/g, "[card]") });
 */
export type BeforeReply = Rule<
  MessageContext & {
    /** The whole of it, in Markdown, as earlier hooks have left it. */
    text: string;
    /** The model's reasoning comes in a call of its own, where somebody would be shown it. */
    kind: "answer" | "thinking";
    /** Aborts at the time limit. */
    signal: AbortSignal;
  }
>;

/** Runs a program's own code, which something is waiting for. It rejects at the time limit, heeded or not. */
export function runOwnCode<T>(run: (signal: AbortSignal) => T | Promise<T>, limitMs = OWN_CODE_LIMIT_MS): Promise<T> {
  const reason = () => new Error(`It took more than ${limitMs / SECOND_MS} s.`);
  const limit = { limitMs, parent: new AbortController().signal, reason };
  return withTimeLimit(limit, (signal) => untilAborted(signal, run(signal)));
}

/** Rejects if the hook returns anything but a ruling: `false` or a bare text must not be taken for consent. */
export async function askRule(run: (signal: AbortSignal) => unknown): Promise<Ruling> {
  const ruling = (await runOwnCode(run)) ?? undefined;
  if (ruling === undefined || ruling === "drop") return ruling;
  if (typeof ruling === "object" && "reply" in ruling && typeof ruling.reply === "string")
    return { reply: ruling.reply };
  throw new Error(`The hook returned a value of the type ${typeof ruling}. Return "drop", { reply: "…" } or nothing.`);
}
