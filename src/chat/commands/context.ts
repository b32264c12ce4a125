import { loadResources, systemFor } from "../../agent/agents/resources.js";
import { toMessages } from "../../agent/context/history.js";
import { runtimeOf } from "../../models/providers/runtimes/routing.js";
import { estimatePrompt, estimateTokens } from "../../models/providers/tokens.js";
import { formatFill, formatTokens } from "../../models/usage/format.js";
import { readHistory } from "../../state/sessions/history.js";
import { CHAT } from "../../state/sessions/policy.js";
import { audienceOf, isElevated } from "../directives/settings.js";
import type { Command } from "./command.js";

export const context: Command = {
  name: "context",
  takes: ["list", "detail"],
  async run({ parts, message, rights, session, settings, space, text: argument, texts: { context } }) {
    const { agent, channelId, model } = settings.scope;
    const { contextTokens } = session.progress;
    const resources = loadResources(parts, {
      agent,
      channelId,
      space,
      isElevated: isElevated(settings, rights, message.conversation),
      audience: audienceOf(settings, rights, message.conversation, CHAT),
    });
    const { files, skills, toolbox } = resources;
    const runtime = runtimeOf(parts.config, model.ref);
    const tools = runtime === "embedded" && model.takesTools !== false ? toolbox.specs : [];
    const messages = toMessages(await readHistory(parts.store, session.key, session.progress), model.provider);
    const size = estimatePrompt({ system: systemFor(resources, runtime, model), messages, tools });

    const sizeOf = (text: string) => formatTokens(estimateTokens(text));
    const isDetailed = argument === "detail";
    const detail = (name: string, text: string) => (isDetailed ? [`  ${name}: ${sizeOf(text)}`] : []);

    const lines = [
      context.heading(model.ref),
      context.system(formatTokens(size.system)),
      ...files.map(({ name, raw, injectedChars }) => context.file(name, raw.length, injectedChars)),
      context.skills(sizeOf(skills.text), skills.listed.length, skills.dropped),
      ...skills.listed.flatMap(({ name, line }) => detail(name, line)),
      ...skills.broken.map(({ path }) => context.brokenSkill(path)),
      context.tools(formatTokens(size.tools), tools.length),
      ...tools.flatMap((spec) => detail(spec.name, JSON.stringify(spec))),
      context.history(formatTokens(size.history), messages.length),
      context.total(formatFill(size.total, model.contextWindow)),
      ...(contextTokens ? [context.measured(formatFill(contextTokens, model.contextWindow))] : []),
    ];
    return { reply: lines.join("\n") };
  },
};
