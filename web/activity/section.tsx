import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import type { Loaded } from "../gateway.js";
import { type Action, Actions } from "../parts/actions.js";
import { Directed } from "../parts/directed.js";
import { Card, Fault } from "../parts/layout.js";

export interface Item {
  id: string;
  name: string;
  facts: ComponentChildren;
  actions?: Action[];
}

interface Props {
  words: { title: string; empty: string };
  loaded: Loaded<unknown>;
  items: Item[] | undefined;
  hidesIfEmpty?: boolean;
  children?: ComponentChildren;
}

/** Rows keep their places while the page is open, and one that was acted on stays to say what became of it. */
export function Section({ words, loaded, items, hidesIfEmpty, children }: Props) {
  const { shown, actedOn } = useRef({ shown: new Map<string, Item>(), actedOn: new Set<string>() }).current;
  if (items) {
    const current = new Set(items.map(({ id }) => id));
    for (const id of shown.keys()) if (!current.has(id) && !actedOn.has(id)) shown.delete(id);
    for (const item of items) shown.set(item.id, item);
  }
  if (hidesIfEmpty && shown.size === 0) return null;

  return (
    <Card title={words.title}>
      <Fault error={loaded.error} />
      {items && shown.size === 0 && <p class="muted">{words.empty}</p>}
      <ul class="items">
        {[...shown.values()].map(({ id, name, facts, actions = [] }) => (
          <li key={id}>
            <div>
              <Directed as="bdi" class="name" text={name} />
              <div class="facts muted">{facts}</div>
            </div>
            <Actions actions={actions} onStart={() => actedOn.add(id)} onDone={loaded.reload} />
          </li>
        ))}
      </ul>
      {children}
    </Card>
  );
}
