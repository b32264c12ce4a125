import { formatPercent, formatTokens } from "../../src/models/usage/format.js";
import type { Choice } from "../../src/server/api/client.js";
import { useGateway } from "../gateway.js";
import { Gauge } from "../parts/layout.js";
import { Select } from "../parts/select.js";
import { t } from "../texts/texts.js";
import type { Overrides } from "./use-overrides.js";

const capitalize = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

/** A plugin's directive has no name of ours, and goes by its own. */
export const nameOfSetting = (name: string) => new Map(Object.entries(t.settings)).get(name) ?? capitalize(name);

export const labelOf = (name: string, { label }: Choice) => (name === "model" ? label : capitalize(label));

export function Pickers({ names, overrides }: { names: readonly string[]; overrides: Overrides }) {
  const { may } = useGateway();
  const { options, inherited, effective } = overrides.session;

  const picker = (name: string) => {
    const chosen = overrides.chosen(name);
    const offered = options[name] ?? [];
    const isOffered = (id: string | null | undefined) => id === null || offered.some((choice) => choice.id === id);
    // A level stays stored when the model changes to one that lacks it, and the nearest that it has is in effect.
    const value = isOffered(chosen) || !isOffered(effective[name]) ? chosen : effective[name];
    const choices = !value || isOffered(value) ? offered : [...offered, { id: value, label: value }];
    const fallback = inherited[name];
    return (
      <Select
        key={name}
        label={nameOfSetting(name)}
        value={value ?? ""}
        options={[
          { id: "", label: t.inherited(fallback ? labelOf(name, fallback) : "") },
          ...choices.map((choice) => ({ id: choice.id, label: labelOf(name, choice) })),
        ]}
        disabled={!may("operator.write")}
        onChoose={(id) => overrides.change({ name, value: id || null })}
      />
    );
  };
  return (
    <div class="pickers" aria-busy={overrides.isPending}>
      {names.map(picker)}
    </div>
  );
}

export function ContextMeter({ session: { contextTokens, contextWindow } }: Pick<Overrides, "session">) {
  if (!contextTokens) return null;
  return (
    <small class="context muted" title={`${t.context}: ${formatPercent(contextTokens, contextWindow)}`}>
      <Gauge label={t.context} share={contextTokens / contextWindow} warns />
      <bdi dir="ltr">{`${formatTokens(contextTokens)} / ${formatTokens(contextWindow)}`}</bdi>
    </small>
  );
}
