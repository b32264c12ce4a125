import { prepareSetup } from "../../app/setup/prepare.js";
import { en } from "../../base/texts/en.js";
import { BUILTIN_COMMANDS } from "../../chat/commands/builtin.js";
import type { Command } from "../../chat/commands/command.js";
import { BUILTIN_DIRECTIVES } from "../../chat/directives/builtin.js";
import { WEB } from "../../core/channel/account.js";
import { configError } from "../../core/config/faults.js";
import type { Directive, Scope } from "../../core/directive.js";
import { THINKING_LEVELS } from "../../core/provider/thinking.js";
import { code, GENERATED, page, table } from "./markdown.js";

/** The values and the default of the directives for which they depend on the model. */
const BY_MODEL: Record<string, string[]> = {
  think: [`those of ${THINKING_LEVELS.map(code).join(", ")} that the model has`, "the model's"],
  model: ["a configured `provider/model` or alias", "the agent's"],
};

const AUDIENCES = {
  everyone: "Anyone who may chat",
  "own direct chat": "Authorized senders, and anyone in their own direct chat",
};

export function directivesPage(): string {
  const { value: setup, faults } = prepareSetup({
    config: {},
    plugins: [],
    channels: [],
    stateDir: ".",
    home: ".",
    env: {},
  });
  if (faults) throw configError(faults);
  const agent = setup.agents.default;
  const scope = { ...setup, agent, model: agent.model, channelId: WEB };

  return page(
    "# Directive and command reference",
    GENERATED,
    "[Directives and commands](../directives.md) says how they are typed, stored and cleared.",
    "## Directives",
    table(
      ["Directive", "Values", "Default", "Beside text", "Who", "Does"],
      BUILTIN_DIRECTIVES.map((it) => directiveRow(it, scope)),
    ),
    "## Commands",
    table(["Command", "May be followed by", "Who", "Does"], BUILTIN_COMMANDS.map(commandRow)),
  );
}

const namesOf = ({ name, aliases = [] }: Command | Directive) =>
  [name, ...aliases].map((word) => code(`/${word}`)).join(", ");

function directiveRow(directive: Directive, scope: Scope): string[] {
  const values = directive.options(scope).map(({ id }) => code(id));
  return [
    namesOf(directive),
    ...(BY_MODEL[directive.name] ?? [values.join(", "), code(directive.initial(scope))]),
    directive.inline ? "Holds for that turn" : "Is ordinary text",
    directive.ownerOnly ? "An owner, in a direct chat" : "Authorized senders",
    en.settings[directive.name]?.description ?? "",
  ];
}

function commandRow(command: Command): string[] {
  const { name, takes = [], openTo, ownerOnly } = command;
  const audience = openTo ? AUDIENCES[openTo] : "Authorized senders";
  return [
    namesOf(command),
    takes === "text" ? "text" : takes.map(code).join(", "),
    ownerOnly ? "Owners" : command.forModerators ? "Owners and moderators" : audience,
    en.commands[name] ?? "",
  ];
}
