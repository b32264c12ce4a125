import { type BotConfig, defineTool } from "natter";
import { z } from "zod";

export interface OnCallOptions {
  /** Each service's health check URL, by name. */
  services: Record<string, string>;
  /** The id of the Slack channel to report to. */
  slackChannel: string;
}

const CHECK_LIMIT_MS = 10_000;

export function onCallBot({ services, slackChannel }: OnCallOptions) {
  const checkServices = defineTool({
    name: "check_services",
    description: "Ask every service for its health.",
    input: z.object({}),
    repeatable: true,
    async run() {
      const lines = Object.entries(services).map(async ([name, url]) => `${name}: ${await healthOf(url)}`);
      return (await Promise.all(lines)).join("\n");
    },
  });

  const prompt =
    "Call check_services. If all are up, answer HEARTBEAT_OK. Otherwise say which are down and why, in one line each.";
  const config: BotConfig = {
    tools: { allow: [checkServices.name] },
    agents: { defaults: { heartbeat: { every: "15m", prompt, target: "slack", to: slackChannel } } },
    budgets: { heartbeat: { daily: { usd: 3 } } },
  };
  return { tools: [checkServices], config };
}

async function healthOf(url: string): Promise<string> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(CHECK_LIMIT_MS) });
    await response.body?.cancel();
    return response.ok ? "up" : `down (HTTP ${response.status})`;
  } catch {
    return "down (no answer)";
  }
}
