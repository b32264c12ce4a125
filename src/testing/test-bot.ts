import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { assembleBot, type Bot, type BotOptions, setUpBot } from "../app/bot.js";
import type { BotConfig } from "../app/setup/prepare.js";
import { readDuration } from "../base/duration.js";
import { SECOND_MS } from "../base/time.js";
import { type Parts, partsOf, type Services } from "../chat/services.js";
import { personId } from "../core/channel/account.js";
import type { ChannelSettings } from "../core/channel/settings.js";
import { Clock } from "./clock.js";
import { isAtRest, nextDueAtMs, until } from "./progress.js";
import type { ScriptedModel } from "./scripted-model.js";
import { asRead, type SayOptions, type SentMessage, TEST_CHANNEL, TEST_OWNER, testChannel } from "./test-channel.js";

export interface TestBotOptions
  extends Partial<
    Pick<BotOptions, "channels" | "tools" | "commands" | "directives" | "providers" | "plugins" | "config">
  > {
  /** A scripted model, or a `provider/model` that `providers` or `config` point at a fake. */
  model: ScriptedModel | string;
  /** What the workspace starts with, by path. */
  files?: Record<string, string | Uint8Array>;
  /** Who may use the test channel. Left out, everyone may. */
  access?: ChannelSettings;
  /** Sets the clock before the bot starts. */
  now?: Date | string;
  /** Defaults to nothing, so that a test cannot pick up a real key. */
  env?: BotOptions["env"];
  /** How long to wait for the bot to come to rest. Defaults to 30 seconds. */
  timeoutMs?: number;
}

export interface TestBot extends AsyncDisposable {
  /**
   * Resolves, once the bot is at rest or awaits an approval, with the texts that it sent to that chat in return. A file
   * shows as `[file: chart.png]`, and `sent` has its bytes.
   */
  say(text: string, options?: SayOptions): Promise<string[]>;
  /**
   * Presses the latest button with this label in a chat, as the person in `from`, and resolves as `say` does. A press that
   * is refused gives the sentence that only that person would see.
   *
   * @example
   * await chat.press("Approve", { from: "dana", group: "managers" });
   */
  press(label: string, options?: SayOptions): Promise<string[]>;
  /** Resolves as soon as the message is stored, for acting while a turn runs. */
  send(text: string, options?: SayOptions): Promise<void>;
  /** Resolves once the bot has nothing left to answer or to send, on any channel. */
  settle(): Promise<void>;
  /**
   * Moves the clock on by a time such as `90m` or `2d`, and runs each heartbeat and job on the way at its own hour.
   * Resolves with the texts that the test channel sent meanwhile. `Date` moves for the whole process, until `stop`.
   */
  advance(duration: string): Promise<string[]>;
  /** Breaks off any running turn, and starts a new bot on the same data. It does not wait for that turn to resume. */
  restart(options?: { downFor?: string }): Promise<void>;
  /** Stops the bot, deletes its data and puts the clock back. `await using` calls this for you. */
  stop(): Promise<void>;
  /**
   * Speaks from outside, as a program does with its bot. Call `settle` before you read `sent`.
   *
   * @example
   * await chat.bot.send("test:owner", { text: "Ticket 41 is closed." });
   * await chat.bot.fetch(new Request("http://localhost/hooks/alerts", { method: "POST", headers, body }));
   */
  readonly bot: Pick<Bot, "send" | "run" | "fetch">;
  /** All that the test channel has sent, to anyone. */
  readonly sent: readonly SentMessage[];
  readonly logs: readonly { level: string; msg: string }[];
  /** The default agent's workspace. */
  readonly workspace: string;
}

/**
 * Starts a whole bot in this process, with its data in a temporary folder, and a channel named `test` to talk through.
 *
 * @example
 * await using chat = await testBot({ model: scriptedModel([{ text: "Hello." }]) });
 * assert.deepEqual(await chat.say("Hi"), ["Hello."]);
 */
export async function testBot(options: TestBotOptions): Promise<TestBot> {
  const { model, files = {}, now, timeoutMs = 30 * SECOND_MS } = options;
  const scripted = typeof model === "string" ? undefined : model;
  const { channel, sent, deliver } = testChannel(options.access);
  const logs: { level: string; msg: string }[] = [];
  const clock = new Clock();
  const stateDir = realpathSync(mkdtempSync(join(tmpdir(), "natter-")));

  const botOptions: BotOptions = {
    tools: options.tools,
    commands: options.commands,
    directives: options.directives,
    plugins: options.plugins,
    model: typeof model === "string" ? model : model.ref,
    providers: [...(options.providers ?? []), ...(scripted ? [scripted.provider] : [])],
    channels: [channel, ...(options.channels ?? [])],
    config: isolated(options.config ?? {}),
    env: options.env ?? {},
    stateDir,
    logTo: { write: (line) => void logs.push(JSON.parse(line)) },
  };
  let bot: Bot | undefined;
  let services: Services | undefined;
  let workspace = "";

  async function start(startingFiles: TestBotOptions["files"] = {}): Promise<void> {
    const setup = setUpBot(botOptions);
    workspace = setup.agents.default.workspace;
    for (const [path, content] of Object.entries(startingFiles)) {
      mkdirSync(dirname(join(workspace, path)), { recursive: true });
      writeFileSync(join(workspace, path), content);
    }
    bot = assembleBot(setup, botOptions, (opened) => {
      services = opened;
      // A test of an outage would otherwise take a minute.
      opened.keyPauses.outageLimitMs = 0;
    });
    await bot.start();
  }

  function running(): Parts {
    if (!services) throw new Error("The test bot has been stopped.");
    return partsOf(services);
  }

  /** The bot that the latest start made. */
  function current(): Bot {
    if (!services || !bot) throw new Error("The test bot has been stopped.");
    return bot;
  }

  async function settle(): Promise<void> {
    const complaint = () => `The bot is still busy after ${timeoutMs} ms. Its last log line: ${logs.at(-1)?.msg}`;
    await until(() => isAtRest(running()), timeoutMs, complaint);
    const [unanswered] = scripted?.unanswered.splice(0) ?? [];
    if (unanswered) throw new Error(`The model's script has no step left for: ${unanswered.messages.at(-1)?.text}`);
  }

  async function exchange(text: string, how: SayOptions, native?: true): Promise<string[]> {
    running();
    const before = sent.length;
    const receipt = await deliver(text, how, native);
    await settle();
    if (receipt?.refusal) return [receipt.refusal];
    return sent.slice(before).filter(isIn(how)).map(asRead);
  }

  async function stop(): Promise<void> {
    services = undefined;
    await bot?.stop({ graceMs: 0 });
    clock.release();
    rmSync(stateDir, { recursive: true, force: true, maxRetries: 3 });
  }

  try {
    if (now !== undefined) clock.set(readTime(now));
    await start(files);
    await settle();
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    sent,
    logs,
    workspace,
    settle,
    stop,
    [Symbol.asyncDispose]: stop,

    bot: {
      send: async (...post) => current().send(...post),
      run: async (...run) => current().run(...run),
      fetch: async (request) => current().fetch(request),
    },

    send: async (text, how = {}) => void (await deliver(text, how)),

    say: (text, how = {}) => exchange(text, how),

    async press(label, how = {}) {
      const buttons = sent.filter(isIn(how)).flatMap((message) => message.buttons);
      const button = buttons.findLast((each) => each.label === label);
      if (!button) throw new Error(`No message in that chat has a button "${label}".`);
      return exchange(button.command, how, true);
    },

    async advance(duration) {
      const before = sent.length;
      const endMs = Date.now() + readDuration(duration);
      await settle();
      while (Date.now() < endMs) {
        clock.set(Math.max(Date.now(), Math.min(endMs, await nextDueAtMs(running()))));
        await settle();
      }
      return sent.slice(before).map(asRead);
    },

    async restart({ downFor } = {}) {
      running();
      await bot?.stop({ graceMs: 0 });
      if (downFor) clock.set(Date.now() + readDuration(downFor));
      await start();
    },
  };
}

function isIn({ group, from = TEST_OWNER, thread }: SayOptions) {
  return (message: SentMessage) => message.to === (group ?? from) && message.thread === thread;
}

/** The same configuration, kept from the real bot's Redis, port, workspaces and price catalogs, with a test owner. */
function isolated(config: BotConfig): BotConfig {
  const { agents, commands, models } = config;
  return {
    ...config,
    queue: undefined,
    rateLimit: config.rateLimit ?? { guests: false },
    gateway: { port: 0 },
    models: { ...models, pricing: { enabled: false } },
    commands: {
      ...commands,
      ownerAllowFrom: [personId(TEST_CHANNEL, TEST_OWNER), ...(commands?.ownerAllowFrom ?? [])],
    },
    agents: {
      ...agents,
      defaults: { userTimezone: "UTC", ...agents?.defaults, workspace: undefined },
      list: agents?.list?.map((agent) => ({ ...agent, workspace: undefined })),
    },
  };
}

function readTime(time: Date | string): number {
  const atMs = new Date(time).getTime();
  if (Number.isNaN(atMs)) throw new Error(`"${time}" is not a time. Write one such as 2030-01-31T08:00Z.`);
  return atMs;
}
