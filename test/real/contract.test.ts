import { providerContract } from "natter/testing";
import { afterAll, beforeAll, describe, test } from "vitest";
import { AWKWARD_TEXT } from "../../src/testing/contract.js";
import { startLlama, startOllama } from "./support/model-servers.js";
import { startRelay } from "./support/relay.js";

/** The answers that the contract expects, by its questions. */
const SCRIPTS = [
  { cue: "Well?", text: ["It is ", AWKWARD_TEXT] },
  { cue: AWKWARD_TEXT, text: ["Noted down."] },
  { cue: "Do you remember?", text: ["Yes."] },
  { cue: "When?", calls: ["Brest", "Cádiz"].map((port) => ({ name: "tide", input: { port } })) },
  { cue: "Cádiz is at noon.", afterTool: true, text: ["At noon."] },
  { cue: "Are you there?", text: ["Back."] },
];

const COMPATIBLE = ["openai-completions", "openai-responses", "anthropic-messages"];

describe.each([
  ["llama.cpp", startLlama, COMPATIBLE],
  ["Ollama", startOllama, ["ollama", ...COMPATIBLE]],
])("%s", (_, start, apis) => {
  let real;
  beforeAll(async () => {
    real = await start(SCRIPTS);
  });
  afterAll(() => real?.stop());

  describe.each(apis)("on %s", (api) => {
    const cases = providerContract(async () => {
      const server = await startRelay(real.url);
      const providers = { local: { api, baseUrl: `${server.url}/v1` } };
      return { server, model: "local/tiny", config: { models: { providers } } };
    });
    for (const { name, run } of cases) test(name, run);
  });
});
