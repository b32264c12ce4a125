import { type APIEmbed, type APIMessage, ComponentType } from "discord.js";

/** A component of any kind, by the fields that people see. */
interface Component {
  type: ComponentType;
  content?: string;
  label?: string;
  url?: string;
  placeholder?: string;
  description?: string | null;
  options?: { label: string }[];
  items?: { description?: string | null }[];
  components?: Component[];
  accessory?: Component;
}

/** What a message shows besides its `content`: embeds, components and a poll. */
export function shownBesidesContent({ embeds = [], components = [], poll }: Partial<APIMessage>): string {
  const lines = [
    ...embeds.flatMap(linesOfEmbed),
    ...components.flatMap(linesOfComponent),
    ...(poll ? [`📊 ${poll.question.text}`, ...poll.answers.map(({ poll_media }) => `- ${poll_media.text}`)] : []),
  ];
  return lines.filter(Boolean).join("\n");
}

function linesOfEmbed({ author, title, url, description, fields = [], footer, timestamp }: APIEmbed) {
  return [
    author?.name,
    title && url ? `[${title}](${url})` : title,
    description,
    ...fields.map(({ name, value }) => `${name}: ${value}`),
    footer?.text,
    timestamp,
  ];
}

function linesOfComponent(component: Component): (string | null | undefined)[] {
  const { type, content, label, url, placeholder, description, options, items = [], accessory } = component;
  if (type === ComponentType.Button) return [label && `[${label}]${url ? `(${url})` : ""}`];
  return [
    content,
    placeholder,
    description,
    options?.map((option) => `[${option.label}]`).join(" "),
    ...items.map((item) => item.description),
    ...[...(component.components ?? []), ...(accessory ? [accessory] : [])].flatMap(linesOfComponent),
  ];
}
