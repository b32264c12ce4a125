export const GENERATED = "<!-- Written by `npm run schema`. Edit the source, not this file. -->";

export const code = (text: unknown) => `\`${text}\``;

export function table(heads: readonly string[], rows: readonly (readonly string[])[]): string {
  return [heads, heads.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.join(" | ")} |`.replaceAll("  ", " "))
    .join("\n");
}

export const page = (...blocks: string[]) => `${blocks.join("\n\n")}\n`;
