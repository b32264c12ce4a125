import { withLinkedSignal } from "../base/abort.js";
import { PROGRAM } from "../chat/hook-config.js";
import { checkArguments } from "../chat/outside/arguments.js";
import type { Post, RunOptions, RunResult } from "../chat/outside/types.js";
import { partsOf, type Services } from "../chat/services.js";

/** The ways for a program to make its bot speak. They need no started bot, and so work from any process. */
export interface Voice {
  /**
   * Posts to a person or a group, with no model. Resolves once the post is stored, with `isNew: false` for a repeat.
   *
   * @example
   * await bot.send("telegram:123", { text: "Ticket **41** is closed.", idempotencyKey: "closed-41" });
   */
  send(to: string, post: Post): Promise<{ isNew: boolean }>;
  /**
   * Runs a turn, posts its answer to a person or a group, and resolves with its result. The turn sees none of the chat's
   * history, and has a guest's tools and a budget of its own.
   *
   * @example
   * const { ok, text } = await bot.run("slack:C024BE91L", "Remind the team to file their hours.");
   */
  run(to: string, prompt: string, options?: RunOptions): Promise<RunResult>;
}

/** Lends a call the bot's services. `closing` aborts just before they are closed. */
export type Lend = <T>(work: (services: Services, closing?: AbortSignal) => Promise<T>) => Promise<T>;

export function voiceOf(lend: Lend): Voice {
  return {
    async send(to, post) {
      checkArguments("send", { to, post });
      const { text, files, trusted, thread, account, idempotencyKey } = post;
      const { sendPost } = await import("../chat/outside/send.js");
      const order = { caller: PROGRAM, to, text, files, trusted, thread, account, idempotencyKey };
      return { isNew: await lend((services) => sendPost(partsOf(services), order)) };
    },

    async run(to, prompt, options = {}) {
      checkArguments("run", { to, prompt, options });
      const { tools, thread, account, idempotencyKey, signal } = options;
      const { runPrompt } = await import("../chat/outside/run.js");
      const order = { caller: PROGRAM, to, prompt, tools, thread, account, idempotencyKey };
      return lend((services, closing) =>
        withLinkedSignal(
          [signal, closing].filter((each) => each !== undefined),
          (linked) => runPrompt(partsOf(services), order, linked),
        ),
      );
    },
  };
}
