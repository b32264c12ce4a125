import { createRequire } from "node:module";
import { z } from "zod";
import { clipLine } from "../../base/text.js";

// The limits of the Agent Skills format.
const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 1024;

const frontMatter = z.object({ name: z.string().optional(), description: z.string().trim().min(1) });

export interface Skill {
  name: string;
  description: string;
  path: string;
}

export interface BrokenSkill {
  path: string;
  fault: string;
}

/** A skill with no name takes its folder's. */
export function parseSkill(
  text: string | undefined,
  { folder, path }: { folder: string; path: string },
): Skill | BrokenSkill {
  if (text === undefined) return { path, fault: "it is not a text file within the workspace" };
  // Text that was copied from a web page has no-break spaces, which YAML does not take for spaces.
  const header = /^---[ \t]*\n(.*?)^---[ \t]*$/ms.exec(text.trimStart().replaceAll("\u00A0", " "));
  if (header?.index !== 0) return { path, fault: "it does not begin with a name and description between --- lines" };

  const source = header[1] ?? "";
  const fields = readYaml(source) ?? readYaml(withColonsQuoted(source));
  if (fields === undefined) return { path, fault: "its header is not valid YAML" };
  const { data } = frontMatter.safeParse(fields);
  if (!data) return { path, fault: "its header needs a name and a description, each as text" };

  return {
    path,
    name: clipLine(data.name || folder, MAX_NAME_LENGTH),
    description: clipLine(data.description, MAX_DESCRIPTION_LENGTH),
  };
}

function readYaml(source: string): unknown {
  const yaml: typeof import("yaml") = createRequire(import.meta.url)("yaml");
  try {
    return yaml.parse(source, { schema: "failsafe", logLevel: "error" });
  } catch {
    return undefined;
  }
}

/** Many published skills hold a line such as `description: Use when: ...`, which YAML forbids. */
function withColonsQuoted(source: string): string {
  return source.replace(/^([\w-]+): +([^\s"'|>[{].*: .*)$/gm, (_, key, value) => `${key}: ${JSON.stringify(value)}`);
}
