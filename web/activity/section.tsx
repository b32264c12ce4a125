import type { ComponentChildren } from "preact";
import { type Loaded, useGateway } from "../gateway.js";
import { Card, Fault } from "../parts/layout.js";

interface SectionProps {
  words: { title: string; empty: string };
  loaded: Loaded<unknown>;
  children: ComponentChildren[] | undefined;
}

export function Section({ words, loaded, children }: SectionProps) {
  return (
    <Card title={words.title}>
      <Fault error={loaded.error} />
      {children?.length === 0 ? <p class="muted">{words.empty}</p> : <ul class="items">{children}</ul>}
    </Card>
  );
}

interface ItemProps {
  name: string;
  /** Shown to admins only, as nobody else may use them. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Item({ name, actions, children }: ItemProps) {
  const { may } = useGateway();
  return (
    <li>
      <div>
        <bdi class="name">{name}</bdi>
        <div class="facts muted">{children}</div>
      </div>
      {actions && may("operator.admin") && <div class="buttons">{actions}</div>}
    </li>
  );
}
