import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CHANNEL_TYPES } from "../../src/cli/context.js";
import { directivesPage } from "../../src/cli/reference/directives.js";
import { generatedFiles } from "../../src/cli/reference/files.js";
import { configJsonSchema } from "../../src/cli/reference/json-schema.js";
import { keysOf } from "../../src/cli/reference/keys.js";

const keys = keysOf(configJsonSchema(CHANNEL_TYPES));

test.each(["configuration", "directives"])("the %s reference is current (`npm run schema` rewrites it)", (name) => {
  const path = `docs/reference/${name}.md`;
  expect(readFileSync(path, "utf8")).toBe(generatedFiles(CHANNEL_TYPES)[path]);
});

test("every key has a description (add `.describe()` where it is declared)", () => {
  expect(keys.map(({ path }) => path)).toContain("channels.slack.accounts.<name>.groups.<name>.trusted");
  expect(keys.filter(({ node }) => !node.description).map(({ path }) => path)).toEqual([]);
});

test("every directive and command has a description", () => {
  expect(directivesPage()).not.toMatch(/\| \|$/m);
});
