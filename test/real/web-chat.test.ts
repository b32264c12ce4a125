import { afterAll, beforeAll, expect, test } from "vitest";
import { startGateway } from "../gateway/support.js";
import { openApp, textOf } from "../web/support.js";
import { startLlama } from "./support/model-servers.js";
import { GREETING } from "./support/tiny-model.js";

let llama;
beforeAll(async () => {
  llama = await startLlama([{ cue: "Ponder.", thought: "Let me see.", text: ["It is **so**."] }]);
});
afterAll(() => llama?.stop());

test("a person chats in the browser with a model on llama.cpp, and sees its thinking and its window", async () => {
  const local = { api: "openai-completions", baseUrl: `${llama.url}/v1`, models: [{ id: "tiny", reasoning: true }] };
  const config = { models: { providers: { local } }, agents: { defaults: { model: "local/tiny" } } };
  const page = await openApp(await startGateway({ config }));
  await page.send("Hello");
  await expect.poll(page.shown, { timeout: 60_000 }).toContain(GREETING);

  await page.send("/reasoning on");
  await page.send("Ponder.");
  await textOf(page.locator(".answer:not([aria-busy]) strong")).toBe("so");
  expect(await page.locator(".thinking").textContent()).toContain("Let me see.");
  await textOf(page.locator(".context")).toContain("/ 8.2k");
});
