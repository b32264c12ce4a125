import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { makeUsage } from "../../src/core/provider/usage.js";
import { recordCall } from "../../src/models/prices/charge.js";
import { modelFrom } from "../support/vendors.js";

// In a file of its own, as any other test of prices would load the table.
test("the bundled table is loaded only when nothing else has the price", () => {
  const require = createRequire(import.meta.url);
  const isLoaded = () => require.resolve("@pydantic/genai-prices") in require.cache;
  const [listed, unlisted] = ["gpt-5.2", "gpt-5.4"].map((id) => modelFrom(`openai/${id}`, {}, { OPENAI_API_KEY: "o" }));

  listed.prices.learn("litellm", "gpt-5.2", { input: 1, output: 1 });
  expect(recordCall(listed, makeUsage({ input: 1 })).usage.cost).toEqual({ nanoUsd: 1000 });
  expect(isLoaded()).toBe(false);

  expect(unlisted.cost.input).toBe(2.5);
  expect(isLoaded()).toBe(true);
});
