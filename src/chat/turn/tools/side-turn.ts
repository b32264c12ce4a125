import { ModelFailure } from "../../../core/provider/failure.js";
import type { Model, Prompt } from "../../../core/provider/provider.js";
import type { Question } from "../../../core/tool/context.js";
import { runtimeOf } from "../../../models/providers/runtimes/routing.js";
import { think } from "../../directives/builtin.js";
import { displayOptions, Settings } from "../../directives/settings.js";
import { askForEntry } from "../model/written-calls.js";
import { Turn } from "../turn.js";

/** A turn within a turn: it has its own model and signal, and shares the session, and so the bill. */
export function sideTurn(parent: Turn, choice: Pick<Question, "model" | "thinking">, signal: AbortSignal): Turn {
  const { parts, session, checkpoint } = parent;
  const side = new Turn(parts, { session, checkpoint, signal, settings: settingsFor(parent.settings, choice) });
  side.live.stop();
  return side;
}

/** Makes one call and stores what it cost. What it said is for the caller alone, and is no part of the history. */
export async function askAside(side: Turn, prompt: (model: Model) => Prompt) {
  const ask = (prompt: (model: Model) => Prompt) => side.ask({ prompt });
  const { entry, ending } = await askForEntry(side, { prompt, ask, hasSpoken: false }).catch(async (error) => {
    if (error instanceof ModelFailure && error.kind === "tool_call_as_text") await side.session.commit({});
    // A provider's own words are for the operator's log.
    throw error instanceof ModelFailure ? new Error(`The model call failed (${error.kind}).`) : error;
  });
  side.session.noteCall(entry);
  await side.session.commit({});
  return { entry, ending };
}

function settingsFor(parent: Settings, { model: name, thinking }: Pick<Question, "model" | "thinking">): Settings {
  const { config, models, agent } = parent.scope;
  // An installed program brings a shell of its own, which no list of tools could hold back.
  const isUsable = ({ ref }: Model) => runtimeOf(config, ref) === "embedded";
  const model = name ? models.find(name) : parent.scope.model;
  if (!model || !isUsable(model)) {
    const usable = models.list().filter(isUsable);
    throw new Error(`"${name}" is not a model for this. Use one of ${usable.map(({ ref }) => ref).join(", ")}.`);
  }

  const fallbacks = name ? [] : agent.fallbacks.filter(isUsable);
  const settings = new Settings(
    { ...parent.overrides, model: model.ref },
    { ...parent.scope, agent: { ...agent, fallbacks } },
  );
  // `ultra` urges a model to delegate. A sub-agent gets `max`, so that it does not delegate in its turn.
  if (!thinking) return settings.get(think) === "ultra" ? settings.with({ [think.name]: "max" }) : settings;

  const level = think.read(thinking, settings.scope);
  if (level && model.thinking.levels.some(({ id }) => id === level)) return settings.with({ [think.name]: level });
  const options = displayOptions(think, settings.scope).join(", ");
  throw new Error(`${model.ref} has no thinking level "${thinking}". Use one of ${options}.`);
}
