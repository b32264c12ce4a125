import { WebSocket } from "ws";
import { assembleBot } from "../app/bot.js";
import type { Loaded } from "../app/setup/load.js";
import { codeOf, NatterError } from "../base/errors.js";
import type { DestinationStream } from "../base/logging/logger.js";
import { SECOND_MS } from "../base/time.js";
import { GatewayClient } from "../server/api/client.js";
import { joinRunningBot } from "./admin.js";
import { keepReporting } from "./health.js";
import type { LifetimeFlags } from "./lifetime.js";

const SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"];

interface Options extends LifetimeFlags {
  /** Whether to wait for a joined bot that goes away. */
  reconnect?: boolean;
  /** Whether a bot that is run here listens where it is configured to, and not on a free port of loopback. */
  servesWebApp?: boolean;
  logTo?: DestinationStream;
}

/** `link` is there if the bot runs in this process. It must end once the client closes, as a signal makes it do. */
type Work = (client: GatewayClient, link?: string) => Promise<void>;

/** Runs `work` as a client of the running bot. If none is running, runs one without channels for as long as that takes. */
export async function withBot({ setup, channels, source }: Loaded, options: Options, work: Work): Promise<void> {
  const { reconnect, fresh, grace, healthFile, logTo } = options;
  const language = setup.env.LC_ALL || setup.env.LANG || undefined;
  const joined = await joinRunningBot(setup.stateDir, { reconnect, language });
  if (joined) return untilDone(joined, work);

  const bot = assembleBot(forOnePerson(setup, options), {
    channels: [],
    gateway: true,
    interactive: true,
    ownWorkOnly: channels.length > 0,
    unconnected: channels,
    source,
    logTo,
  });
  try {
    await bot.start({ fresh });
    if (!bot.link)
      throw new NatterError("The gateway did not open, so there is no way to chat.", { code: "no_gateway" });
    if (healthFile) await keepReporting(healthFile, bot.ping);

    const { origin: url, hash } = new URL(bot.link);
    const token = new URLSearchParams(hash.slice(1)).get("token") ?? "";
    // The client may reconnect, as after a sleep. By then the bot may have given its port to a server with webhooks.
    const relocate = () => ({ url: new URL(bot.link ?? url).origin, token });
    const client = new GatewayClient({ url, token, language, WebSocket, relocate });
    void bot.stopped.then((why) => {
      if (why !== "store_lost") return;
      process.exitCode = 1;
      client.close();
    });
    await untilDone(client, work, bot.link);
  } finally {
    await bot.stop({ graceMs: grace === undefined ? undefined : grace * SECOND_MS });
  }
}

async function untilDone(client: GatewayClient, work: Work, link?: string): Promise<void> {
  for (const signal of SIGNALS) process.on(signal, () => client.close());
  try {
    await work(client, link);
  } catch (error) {
    if (codeOf(error) !== "closed") throw error;
  } finally {
    client.close();
  }
}

/** Routine log lines would break up the conversation. */
function forOnePerson(setup: Loaded["setup"], { servesWebApp }: Options): Loaded["setup"] {
  const { config } = setup;
  const level = config.logging.level === "info" ? "warn" : config.logging.level;
  const gateway = servesWebApp ? config.gateway : { ...config.gateway, bind: "loopback", port: 0 };
  return { ...setup, config: { ...config, gateway, logging: { level } } };
}
