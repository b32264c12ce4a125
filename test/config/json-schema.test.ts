import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { CHANNEL_TYPES } from "../../src/cli/context.js";
import { configJsonSchema } from "../../src/cli/reference/json-schema.js";
import { createWorld } from "../support/world.js";

const published = JSON.parse(readFileSync("natter.schema.json", "utf8"));

test("the published schema is current (`npm run schema` rewrites it)", () => {
  expect(published).toEqual(JSON.parse(JSON.stringify(configJsonSchema(CHANNEL_TYPES))));
});

test("the published schema accepts what Natter accepts, and catches a typo", async () => {
  const accepts = (config) => z.fromJSONSchema(published).safeParse(JSON.parse(JSON.stringify(config))).success;
  expect(accepts({})).toBe(true);
  expect(accepts((await createWorld()).config)).toBe(true);
  expect(accepts({ agents: { defaults: { thinkingDefualt: "high" } } })).toBe(false);
  expect(accepts({ agents: { defaults: { thinkingDefault: "big" } } })).toBe(false);
});
