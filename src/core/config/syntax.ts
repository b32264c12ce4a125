import { messageOf } from "../../base/errors.js";
import { badFile } from "./faults.js";
import { repeatedKey } from "./repeated-keys.js";
import { lookalikeIn } from "./typography.js";

// No error here quotes a value, which may be a secret.

const ONLY_COMMENTS = /^(?:\s|\/\/.*(?!.)|\/\*(?:[^*]|\*(?!\/))*\*\/)*$/;

export async function parseJson5(text: string, file: string): Promise<unknown> {
  const { default: json5 } = await import("json5");
  let settings: unknown;
  try {
    settings = ONLY_COMMENTS.test(text) ? undefined : json5.parse(text);
  } catch (error) {
    const [, problem = messageOf(error), line, column] = /^JSON5: (.*) at (\d+):(\d+)$/.exec(messageOf(error)) ?? [];
    throw badFile(
      `${file} is not valid JSON5: ${problem} at line ${line}, column ${column}.${hint(text, Number(line))}`,
    );
  }
  const twice = repeatedKey(text);
  if (twice) throw badFile(`${file} has "${twice.key}" twice in one section, the second time at line ${twice.line}.`);
  return settings;
}

export async function parseYaml(text: string, file: string): Promise<unknown> {
  const { isAlias, LineCounter, parseDocument, visit } = await import("yaml");
  const lineCounter = new LineCounter();
  // Pretty errors quote the line, which may hold a key. String keys keep a long id from being rounded.
  const options = { lineCounter, prettyErrors: false, stringKeys: true, merge: true };
  const document = withoutTracing(() => parseDocument(text, options));
  const invalid = (problem: string, offset = 0) => {
    const { line, col } = lineCounter.linePos(offset);
    return badFile(`${file} is not valid YAML: ${problem} at line ${line}, column ${col}.${hint(text, line)}`);
  };

  // The parser only warns of a tag such as !secret, and takes the name after it for the value.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error?.code === "MULTIPLE_DOCS") throw invalid("A second document starts", error.pos[0]);
  if (error) throw invalid(error.message.replace(/(?<=\w): .*/s, ""), error.pos[0]);

  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_key, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) throw invalid("No anchor comes before the alias", node.range?.[0]);
    },
  });
  try {
    return document.toJS();
  } catch (cause) {
    throw badFile(`${file} is not valid YAML: ${messageOf(cause)}.`);
  }
}

/** The YAML parser prints the whole file if either variable is set, and a host may well have them for something else. */
function withoutTracing<T>(parse: () => T): T {
  const hidden = Object.entries(process.env).filter(([name]) => name === "LOG_TOKENS" || name === "LOG_STREAM");
  for (const [name] of hidden) delete process.env[name];
  try {
    return parse();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}

/** The cause of a syntax error, where the parser's own words would not show it. */
function hint(text: string, lineNumber: number): string {
  const line = text.split("\n")[lineNumber - 1] ?? "";
  if (line.startsWith("```")) return " Remove the Markdown fence around the text.";
  const found = lookalikeIn(line);
  if (found) return ` The line holds ${found}.`;
  return /[:-] +[!*|>@%`]\S/.test(line) ? " If the value is meant as text, put it in quotes." : "";
}
