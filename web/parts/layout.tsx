import type { ComponentChildren } from "preact";
import { t } from "../texts/texts.js";
import { Directed } from "./directed.js";
import { Icon, IconButton, type IconName } from "./icon.js";

interface Titled {
  title: string;
  children?: ComponentChildren;
}

export function Header({ title, children }: Titled) {
  return (
    <header>
      <IconButton icon="menu" label={t.menu} popovertarget="menu" />
      <h1 class="clipped">
        <Directed as="bdi" text={title} />
      </h1>
      {children}
    </header>
  );
}

/** What scrolls must take the focus, or it could not be read by keyboard. */
export function Scroller({ title, fromEnd, children }: Titled & { fromEnd?: boolean }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: see above
    <section class={fromEnd ? "scroller from-end" : "scroller"} aria-label={title} tabIndex={0}>
      <div class="column">{children}</div>
    </section>
  );
}

export function Card({ title, children }: Titled) {
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Empty({ icon, title, children }: Titled & { icon: IconName }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Fault({ error }: { error: string | undefined }) {
  return error ? <Directed class="fault" role="alert" text={error} /> : null;
}

export type Tone = "good" | "warn" | "bad" | "plain";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A bar that fills from 0 to 1. With `warns`, it changes colour as it nears the end. */
export function Gauge({ label, share, warns }: { label: string; share: number; warns?: boolean }) {
  const limits = warns && { low: 0.8, high: 0.99, optimum: 0 };
  return <meter aria-label={label} value={share} {...limits} />;
}
