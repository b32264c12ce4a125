import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Services } from "../../chat/services.js";
import { NANO_PER_USD } from "../../core/provider/usage.js";
import { backlogOf } from "../admin/status.js";

const TURN_SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600];
const TOKEN_KINDS = ["input", "output", "cacheRead", "cacheWrite"] as const;

type Sample = [labels: Record<string, string>, value: number];

/** No label holds anything about a person or a chat. */
export function metricsOf(services: Pick<Services, "stats" | "store" | "snapshot">): Registry {
  const { stats, store } = services;
  const registry = new Registry();
  const registers = [registry];

  const add = (
    Kind: typeof Counter | typeof Gauge,
    name: string,
    help: string,
    labelNames: string[],
    read: () => Sample[] | Promise<Sample[]>,
  ) => {
    const collect = async () => {
      const samples = await read();
      metric.reset();
      for (const [labels, value] of samples) metric.inc(labels, value);
    };
    const metric = new Kind({ name: `natter_${name}`, help, labelNames, registers, collect });
  };
  const backlog = (of: "waitingSessions" | "waitingChats") => () =>
    Promise.all(
      services
        .snapshot()
        .accounts.map(
          async ({ key, channelId }): Promise<Sample> => [{ channel: channelId }, (await backlogOf(store, key))[of]],
        ),
    );

  add(Gauge, "queue_depth", "Sessions with a turn running or waiting.", ["channel"], backlog("waitingSessions"));
  add(Gauge, "outbox_depth", "Chats with a reply waiting to be sent.", ["channel"], backlog("waitingChats"));
  add(Counter, "tokens_total", "Tokens of this process's model calls.", ["model", "kind"], () =>
    [...stats.spendByModel].flatMap(([model, spend]) =>
      TOKEN_KINDS.map((kind): Sample => [{ model, kind }, spend[kind]]),
    ),
  );
  add(Counter, "cost_usd_total", "Cost of those calls that have a price.", ["model"], () =>
    [...stats.spendByModel].map(([model, { nanoUsd }]) => [{ model }, nanoUsd / NANO_PER_USD]),
  );
  add(Counter, "failed_sends_total", "Sends that failed, by what followed.", ["outcome"], () =>
    Object.entries(stats.failedSends).map(([outcome, count]) => [{ outcome }, count]),
  );
  add(Gauge, "resident_memory_bytes", "Resident memory of this process.", [], () => [[{}, process.memoryUsage.rss()]]);

  const help = "From accepting a message to the end of its turn.";
  const turns = new Histogram({ name: "natter_turn_seconds", help, buckets: TURN_SECONDS, registers });
  stats.watchTurns((seconds) => turns.observe(seconds));
  return registry;
}
