import { describeCommand, textsFor } from "../directives/apply.js";
import { model as modelDirective } from "../directives/builtin.js";
import { displayOptions } from "../directives/settings.js";
import { type AdmittedMessage, type Command, isForModerators, mayModerate, mayUse } from "./command.js";

export const start: Command = {
  name: "start",
  // A deep link sends its payload after the name.
  takes: "text",
  openTo: "everyone",
  run: ({ settings, texts }) => ({ reply: texts.help.greeting(settings.scope.agent.name) }),
};

export const help: Command = { name: "help", openTo: "everyone", run: helpText };

export function helpText(request: AdmittedMessage): string {
  const { parts, rights, texts } = request;
  const usable = parts.registry.commands.filter(
    (command) =>
      mayUse(command, request) &&
      (rights.isOwner || !command.ownerOnly) &&
      (mayModerate(rights) || !isForModerators(command)),
  );
  const lines = [
    texts.help.commands,
    ...usable.map((command) => `/${command.name} – ${describeCommand(command, texts)}`),
  ];
  if (rights.isAuthorized)
    lines.push("", texts.help.directives, ...describeDirectives(request), "", texts.help.howToSet);
  return lines.join("\n");
}

function describeDirectives({ parts, rights, settings, texts }: AdmittedMessage): string[] {
  const usable = parts.registry.directives.filter(({ ownerOnly }) => rights.isOwner || !ownerOnly);
  return usable.map((directive) => {
    // The models may be many, and /models lists them.
    const values = directive === modelDirective ? "" : ` (${texts.list(displayOptions(directive, settings.scope))})`;
    return `/${directive.name} – ${textsFor(directive, texts).description}${values}`;
  });
}

export const whoami: Command = {
  name: "whoami",
  openTo: "everyone",
  run({ person, sender, conversation, texts: { whoami } }) {
    const group = conversation.kind === "direct" ? [] : [whoami.group(conversation.id)];
    return [whoami.id(person), whoami[sender.role], ...group].join("\n");
  },
};

export const models: Command = {
  name: "models",
  run({ parts, settings, texts }) {
    const lines = parts.models.list().map((model) => {
      const remarks = [model.alias, model === settings.scope.model && texts.models.current].filter(Boolean);
      return `• ${model.ref}${remarks.length > 0 ? ` (${texts.list(remarks.map(String))})` : ""}`;
    });
    return { reply: [texts.models.heading, ...lines, "", texts.models.howToSet].join("\n") };
  },
};
