const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/** The ids of the people whom a text mentions. */
export function mentionsIn(text = ""): string[] {
  return text.match(/(?<=<@)\w+(?=[|>])/g) ?? [];
}

/** Turns the text of a Slack message back into what its writer saw. `names` is by user id. */
export function asTyped(text: string, names: ReadonlyMap<string, string | undefined> = new Map()): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => readable(target, label, names))
    .replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
}

function readable(target: string, label: string | undefined, names: ReadonlyMap<string, string | undefined>): string {
  const id = target.slice(1);
  if (target.startsWith("@")) return `@${harmless(names.get(id) || label || id)}`;
  if (target.startsWith("#")) return `#${label || id}`;
  if (/^!(here|channel|everyone)$/.test(target)) return `@${id}`;
  if (target.startsWith("!")) return label || `@${id}`;

  // Slack makes a link of a typed "example.com" or mail address, and keeps what was typed as the label.
  if (!label) return target;
  return target === label || target.replace(/^(https?:\/\/|mailto:|tel:)/, "") === label
    ? label
    : `[${label}](${target})`;
}

/** People choose their own names, so a name must not be able to put a directive in someone else's message. */
function harmless(name: string): string {
  return name.replace(/[/／!`\n]/g, "");
}
