import type { NewFile } from "../../core/channel/messages.js";

/**
 * Where in a chat something goes, and how a repeat is told.
 *
 * @example
 * await bot.send("slack:C024BE91L", { text: "Deployed.", thread: "1735689600.000100", idempotencyKey: "deploy-41" });
 */
export interface PostOptions {
  /** A thread or a topic in the chat, by the platform's id. On the `web` channel, the name of one of the person's chats. */
  thread?: string;
  /** Which of the channel's accounts speaks. Defaults to `default`. */
  account?: string;
  /** A later call with the same key for the same chat does nothing. Keys are kept for two days. */
  idempotencyKey?: string;
}

/**
 * What `bot.send` posts. It needs text, files or both.
 *
 * @example
 * await bot.send("telegram:123", { text: "Here is **March**.", files: [{ name: "march.csv", bytes }] });
 */
export interface Post extends PostOptions {
  /** In Markdown. It is never read for directives or commands. */
  text?: string;
  files?: readonly NewFile[];
  /**
   * Says that the words are all your own. Otherwise they may be a stranger's, such as a ticket's subject, so turns that see
   * them ask for confirmation before they add a job, change the prompt or run a command.
   *
   * @example
   * await bot.send("telegram:123", { text: "The backup is done.", trusted: true });
   */
  trusted?: boolean;
}

/**
 * How `bot.run` runs its turn.
 *
 * @example
 * await bot.run("telegram:123", "Is the mail server up?", { tools: ["probe"], idempotencyKey: "check-7" });
 */
export interface RunOptions extends PostOptions {
  /** Tools to offer besides a guest's, such as those that are `ownerOnly` or `optional`. `exec` cannot be among them. */
  tools?: readonly string[];
  /** Ends the wait, and makes the call reject. The run is stored, and goes on. */
  signal?: AbortSignal;
}

/**
 * What a run came to.
 *
 * @example
 * const { ok, text, error } = await bot.run("telegram:123", "Sum up today's tickets.");
 * console.log(ok ? text : error);
 */
export interface RunResult {
  /** Whether the model answered. If it did not, the chat is not told. */
  ok: boolean;
  /** The answer, in Markdown. It is empty if the model chose silence. */
  text: string;
  /** Why there is no answer. */
  error?: string;
  model?: string;
  usage?: { input: number; output: number; cacheRead: number; cacheWrite: number; total: number };
  /** Left out if the model has no known price. */
  costUsd?: number;
}
