import { fast, queue, reasoning, think, trace, verbose } from "../directives/builtin.js";
import { runtimeOf } from "../providers/runtimes/routing.js";
import { describeCost, describeTokens } from "../reply/footer.js";
import { traceLines } from "../reply/trace.js";
import { formatFill, formatPercent, formatTokens } from "../usage/format.js";
import { promptTokens } from "../usage/usage.js";
import type { Command, Request } from "./command.js";
import { queuedWork } from "./history.js";

const FAST_BADGES = { on: " · Fast", auto: " · Fast:auto", off: "" };

export const status: Command = {
  name: "status",
  async run(request) {
    const { parts, session, settings, texts } = request;
    const { compactions, lastReply } = session.progress;
    const { running, waiting } = await queuedWork(request);

    const lines = [
      texts.status.model(settings.scope.model.ref, runtimeOf(parts.config, settings.scope.model.ref)),
      texts.status.context(describeContext(request), compactions),
      ...describeLastReply(request),
      texts.status.levels(settings.shown(think), settings.shown(verbose), settings.shown(reasoning)) +
        FAST_BADGES[settings.get(fast)],
      texts.status.queue(settings.get(queue), running, waiting),
      ...(settings.get(trace) === "on" ? traceLines(lastReply?.trace ?? []) : []),
    ];
    return { reply: lines.join("\n") };
  },
};

function describeContext({ session: { progress }, settings, texts }: Request): string {
  const { contextWindow } = settings.scope.model;
  const used = progress.contextTokens;
  return used === undefined ? `${texts.unknown}/${formatTokens(contextWindow)}` : formatFill(used, contextWindow);
}

function describeLastReply({ session, texts }: Request): string[] {
  const spend = session.progress.lastReply?.spend;
  if (!spend) return [];

  const cost = describeCost(spend, texts);
  const prompt = promptTokens(spend);
  return [
    texts.status.lastReply(describeTokens(spend, texts)),
    ...(prompt > 0 ? [texts.status.cacheHits(formatPercent(spend.cacheRead, prompt))] : []),
    ...(cost ? [texts.status.cost(cost)] : []),
  ];
}
