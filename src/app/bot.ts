import { resolve } from "node:path";
import { startMcp } from "../agent/mcp/start.js";
import { probeSandbox, requireSandbox } from "../agent/tools/run/probe.js";
import { NatterError } from "../base/errors.js";
import { createLogger, type DestinationStream } from "../base/logging/logger.js";
import { useProxy } from "../base/proxy/proxy.js";
import { partsOf, type Services, type Snapshot } from "../chat/services.js";
import { type Account, toAccount, WEB } from "../core/channel/account.js";
import type { Channel } from "../core/channel/channel.js";
import type { Command } from "../core/command.js";
import { type Env, mergeEnv } from "../core/config/environment.js";
import { configError } from "../core/config/faults.js";
import type { Directive } from "../core/directive.js";
import type { Plugin } from "../core/plugin/plugin.js";
import type { Provider } from "../core/provider/provider.js";
import type { Tool } from "../core/tool/tool.js";
import type { QuotaReport } from "../models/quota-report.js";
import { configuredKind, unlessLost } from "../storage/open.js";
import { withModel } from "./config/shortcuts.js";
import { type Lend, type Voice, voiceOf } from "./outside.js";
import { startPlugins } from "./plugins/lifecycle.js";
import { followConfig } from "./reload/reload.js";
import { ROLES, type Role, type Running, run } from "./running.js";
import { openServices, type Setup } from "./services.js";
import { adviseOperator } from "./setup/advice.js";
import type { Source } from "./setup/load.js";
import { type BotConfig, prepareSetup } from "./setup/prepare.js";
import { recoverSpacesAtStart } from "./setup/recover-spaces.js";
import { secretsOf } from "./setup/secrets.js";
import { createWorkspaces } from "./setup/workspaces.js";

export interface BotOptions {
  channels: readonly Channel[];
  /** `provider/model`. With no model here or in `config`, the bot answers with the labelled offline demo. */
  model?: string;
  tools?: readonly Tool[];
  /** @example commands: [defineCommand({ name: "ping", description: "Check the bot", run: () => "Pong." })] */
  commands?: readonly Command[];
  directives?: readonly Directive[];
  providers?: readonly Provider[];
  plugins?: readonly Plugin[];
  /** What the configuration file holds, less `channels` and `plugins`. It is checked in the same way. */
  config?: BotConfig;
  /** With Redis, a process can run only the `channels`, or only be a `worker`. Defaults to `all`. */
  role?: Role;
  /** Serves the web app, its API, health checks and metrics. Webhooks are served either way. */
  gateway?: boolean;
  /**
   * With `false`, the bot opens no port, and your own server hands requests to `bot.fetch`.
   *
   * @example
   * const bot = createBot({ channels, listen: false });
   */
  listen?: boolean;
  /** Defaults to `./.natter`. */
  stateDir?: string;
  /** Where key and proxy variables are read, and what child processes inherit from. Defaults to `process.env`. */
  env?: Env;
  /** Where log lines go, as JSON. Defaults to standard error. */
  logTo?: DestinationStream;
}

const STOPPED_BEFORE_RESULT = "The bot stopped before the run ended. The run is stored, and goes on at the next start.";

type StopReason = Awaited<Bot["stopped"]>;

export interface Bot extends Voice {
  /** Resolves once storage is open and each channel has tried to connect. One that could not keeps trying. */
  start(options?: { fresh?: boolean }): Promise<void>;
  /** Gives running turns `graceMs` to end, by default four seconds. The rest resume on another worker or start. */
  stop(options?: { graceMs?: number }): Promise<void>;
  /** Resolves once storage has taken a write, and so waits for as long as it is down. For health checks. */
  ping(): Promise<void>;
  /**
   * Answers `/webhooks/…`, `/hooks/<name>`, `/healthz` and `/readyz` within your own HTTP app. Unless the bot is running,
   * the answer is a 503.
   *
   * @example
   * app.mount("/natter", bot.fetch); // Hono
   */
  fetch(request: Request): Promise<Response>;
  /** Asks each provider what is left of its quota. The bot need not be started. */
  quotas(): Promise<QuotaReport[]>;
  /** Opens the web app as an owner, once the gateway is up. It holds the token, so keep it out of logs. */
  readonly link: string | undefined;
  /** Resolves once the bot has stopped: on request, because every channel failed for good, or because Redis lost its data. */
  readonly stopped: Promise<"requested" | "channels_failed" | "store_lost">;
}

/** Checks the options, and throws an error that lists every fault. Nothing is opened or contacted until `start`. */
export function createBot(options: BotOptions): Bot {
  return assembleBot(setUpBot(options), options);
}

export function setUpBot(options: BotOptions): Setup {
  const { model, config = {}, tools = [], commands = [], directives = [], providers = [], plugins = [] } = options;
  if (!Array.isArray(options.channels)) {
    throw configError([{ path: ["channels"], message: "must be a list, such as [telegram({ botToken })]." }]);
  }
  const own: Plugin = {
    name: "Bot",
    setup(api) {
      for (const tool of tools) api.addTool(tool);
      for (const command of commands) api.addCommand(command);
      for (const directive of directives) api.addDirective(directive);
      for (const provider of providers) api.addProvider(provider);
    },
  };

  const setup = prepareSetup({
    config: model ? withModel(config, model) : config,
    plugins: [own, ...plugins],
    channels: options.channels,
    stateDir: resolve(options.stateDir ?? ".natter"),
    home: process.cwd(),
    env: mergeEnv(options.env ?? process.env),
  });
  if (setup.faults) throw configError(setup.faults);
  return setup.value;
}

interface AssemblyOptions extends Pick<BotOptions, "channels" | "logTo" | "role" | "gateway" | "listen"> {
  /** For a process that shares a server's data: it runs only the turns and jobs of its own channels, and no heartbeat. */
  ownWorkOnly?: boolean;
  /** That server's channels. None is connected, but their secrets are masked and admin commands know their accounts. */
  unconnected?: readonly Channel[];
  /** For `natter chat` and `natter acp`: an operator's advice is left out, and the first message may come at once. */
  interactive?: boolean;
  /** The files that the setup was read from. The running bot follows their edits. */
  source?: Source;
}

/** For a configuration that has already been checked. `onOpen` is how the test kit watches the bot. */
export function assembleBot(setup: Setup, options: AssemblyOptions, onOpen?: (services: Services) => void): Bot {
  const { channels, logTo, role = "all", ownWorkOnly = false, unconnected = [], interactive = false } = options;
  const gateway = options.gateway ? setup.config.gateway : undefined;
  const { listen: listens = true, source } = options;
  checkRole(role, setup);
  if (gateway && !listens)
    throw configError([{ path: ["listen"], message: "cannot be false with the gateway, which needs a port." }]);
  if (channels.length === 0 && !gateway) throw noChannelError(role);
  const accounts = toAccounts(channels);
  const known = [...accounts, ...toAccounts(unconnected)];
  const secrets = secretsOf(setup, [...channels, ...unconnected]);
  const log = createLogger(setup.config.logging.level, secrets, logTo);

  // `launched` is there from the call of `start`, and `live` once storage is open and the work has begun.
  let launched: ReturnType<typeof launch> | undefined;
  let live: { services: Services; running: Running } | undefined;
  let opening: ReturnType<typeof openServices> | undefined;
  const closing = new AbortController();
  let stopping: Promise<void> | undefined;
  let onStopped: (why: StopReason) => void = () => {};

  async function launch(fresh?: boolean) {
    // The probe is another process, and runs while storage opens.
    const probed = probeSandbox(setup.config.tools.sandbox, setup.env);
    opening = openServices(setup, {
      accounts: known,
      log,
      secrets,
      exclusive: true,
      fresh,
      ownQueue: ownWorkOnly,
      listens,
    });
    const opened = await opening;
    const { services, continuity, close } = opened;
    log.info(`The state folder is ${setup.stateDir}.`);
    let plugins: Awaited<ReturnType<typeof startPlugins>> | undefined;
    try {
      onOpen?.(services);
      if (role !== "channels") await recoverSpacesAtStart(services, closing.signal);
      createWorkspaces(setup);
      if (role !== "worker" && !interactive) {
        await unlessLost(opened, adviseOperator(setup, services, { accounts, isProgram: !source }));
      }
      const obstacle = await probed;
      if (role !== "channels") requireSandbox(setup.config.tools.sandbox, obstacle);
      plugins = await startPlugins(services);
      const mcp = await startMcp(services, setup.config.mcp, {
        connects: role !== "channels",
        waitsForTools: interactive,
      });
      const running = run(services, { role, accounts, gateway, ownWorkOnly, listensForHooks: listens && !interactive });
      live = { services, running };
      const replace = (snapshot: Snapshot) => {
        opened.replace(snapshot);
        running.warmUp();
      };
      const { setTokens } = running;
      const reloads = source && followConfig(services, { source, runsTurns: role !== "channels", replace, setTokens });
      void continuity?.lost.then(({ code, message }) => {
        log.error({ code }, message);
        stopping ??= shutDown("store_lost", 0);
      });
      return { services, running, reloads, mcp, plugins, close, started: unlessLost(opened, running.started) };
    } catch (error) {
      await plugins?.stop();
      closing.abort(error);
      await close();
      throw error;
    }
  }

  async function shutDown(why: StopReason, graceMs?: number) {
    const bot = await launched?.catch(() => undefined);
    if (bot && !interactive) log.info("Stopping.");
    await Promise.all([bot?.reloads?.stop(), bot?.running.stop(graceMs)]);
    await Promise.all([bot?.mcp?.stop(), bot?.plugins.stop()]);
    closing.abort(new NatterError(STOPPED_BEFORE_RESULT, { code: "closed" }));
    await bot?.close();
    onStopped(why);
  }

  /** A bot that is not running opens the store for the one call, as a command does beside a server. */
  const lend: Lend = async (work) => {
    const own = await opening?.catch(() => undefined);
    if (own && !closing.signal.aborted) return work(own.services, closing.signal);
    const opened = await openServices(setup, { accounts: known, log, secrets, exclusive: false });
    return unlessLost(opened, work(opened.services)).finally(opened.close);
  };

  return {
    ...voiceOf(lend),

    async fetch(request) {
      const running = closing.signal.aborted ? undefined : live?.running;
      return running ? running.fetch(request) : new Response("The bot is not running.", { status: 503 });
    },

    stopped: new Promise((resolve) => {
      onStopped = resolve;
    }),

    get link() {
      return live?.running.link();
    },

    async start({ fresh } = {}) {
      if (launched || stopping) throw new NatterError("A bot starts only once. Create another.", { code: "started" });
      launched = launch(fresh);
      const { running, started } = await launched;
      void running.channelsEnded?.then(() => (stopping ??= shutDown("channels_failed")));
      await started;
    },

    stop: ({ graceMs } = {}) => (stopping ??= shutDown("requested", graceMs)),

    async quotas() {
      await useProxy(setup.env);
      const { lookUpQuotas } = await import("../models/quota-report.js");
      return lookUpQuotas(live ? partsOf(live.services) : setup);
    },

    async ping() {
      if (!launched) throw new NatterError("The bot has not been started.", { code: "not_started" });
      await (await launched).services.store.commit({ changes: [] });
    },
  };
}

function checkRole(role: Role, setup: Setup): void {
  if (!ROLES.includes(role)) throw configError([{ path: ["role"], message: `must be one of ${ROLES.join(", ")}.` }]);
  if (role !== "all" && configuredKind(setup) !== "redis") {
    throw new NatterError(
      `The role "${role}" needs Redis, through which the processes share their work. Set REDIS_URL, or leave the role out.`,
      { code: "needs_redis" },
    );
  }
}

function noChannelError(role: Role): Error {
  const message =
    role === "worker"
      ? "a worker needs the same ones as the other processes, to run schedules and fetch attachments. It connects to none."
      : "the bot needs at least one.";
  return configError([{ path: ["channels"], message }]);
}

function toAccounts(channels: readonly Channel[]): Account[] {
  const accounts = channels.map(toAccount);
  if (accounts.some(({ channelId }) => channelId === WEB)) {
    throw configError([{ path: ["channels", WEB], message: "is the gateway's own. Give the channel another id." }]);
  }
  const twin = accounts.find(({ key }, i) => accounts.findIndex((other) => other.key === key) < i);
  if (!twin) return accounts;
  throw configError([{ path: ["channels", twin.channelId], message: "is there twice. Give each its own accountId." }]);
}
