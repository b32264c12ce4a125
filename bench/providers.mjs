// The CPU that one answer of 5,000 deltas costs through each adapter, and through its bare SDK.
// Usage: node bench/providers.mjs [rounds]
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { Ollama } from "ollama";
import OpenAI from "openai";
import { ResponsesWS } from "openai/resources/responses/ws";
import { configSchema } from "../dist/src/app/config/schema.js";
import { SlowReplyNotice } from "../dist/src/chat/turn/model/slow-reply-notice.js";
import { attempt } from "../dist/src/models/providers/attempt.js";
import { Models } from "../dist/src/models/providers/models.js";
import { StrictProvider } from "../dist/src/testing/strict-provider.js";
import { check, cpuMs, median, round } from "./support/measure.mjs";

const DELTAS = Array.from({ length: 5000 }, (_, i) => `word${i % 10} `);
const WARM_UP_ROUNDS = 3;
const MAX_RATIO = 1.5;

process.env.AWS_EC2_METADATA_DISABLED = "true";
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

if (process.send) await serve();
else await compare(Number(process.argv[2] ?? 15));

/** In a process of its own, so that its CPU is not counted. */
async function serve() {
  const strict = await StrictProvider.start();
  strict.respond = () => ({ text: DELTAS, reasoning: "" });
  process.on("disconnect", () => process.exit()).send(strict.url);
}

async function compare(rounds) {
  const server = fork(new URL(import.meta.url), { env: {} });
  const [url] = await once(server, "message");
  const results = {};

  for (const [name, { bare, ...target }] of Object.entries(adapters(url))) {
    const readers = { bare, natter: throughNatter(url, target) };
    const costs = { bare: [], natter: [] };
    for (let i = -WARM_UP_ROUNDS; i < rounds; i += 1) {
      // Taking turns to go first, as each may collect the other's garbage.
      for (const side of i % 2 ? ["bare", "natter"] : ["natter", "bare"]) {
        const ms = await measure(readers[side]);
        if (i >= 0) costs[side].push(ms);
      }
    }
    const [bareMs, natterMs] = [median(costs.bare), median(costs.natter)];
    results[name] = { "bare SDK, ms": round(bareMs), "Natter, ms": round(natterMs) };
    check(natterMs < MAX_RATIO * bareMs, `${name} costs much more than its SDK`);
  }

  console.table(results);
  process.exit();
}

/** With the silence timers and the listener that a turn has. */
function throughNatter(baseUrl, { api, id, params = {} }) {
  const config = configSchema.parse({ models: { providers: { fake: { api, baseUrl, apiKey: "key" } } } });
  const model = new Models(config, [], {}).require(`fake/${id}`, []);
  const prompt = { system: "Be long.", messages: [{ role: "user", text: "hi" }], tools: [] };

  return async () => {
    const slowNotice = new SlowReplyNotice(async () => {});
    const { signal } = new AbortController();
    const onDelta = (delta) => slowNotice.noteDelta(delta);
    const { reply, error } = await attempt({
      ...prompt,
      model,
      params,
      apiKey: "key",
      thinking: "off",
      signal,
      onDelta,
    });
    await slowNotice.end();
    assert.ifError(error);
    return reply.text;
  };
}

function adapters(url) {
  const openai = new OpenAI({ baseURL: url, apiKey: "key" });
  const anthropic = new Anthropic({ baseURL: url, apiKey: "key" });
  const google = new GoogleGenAI({ vertexai: false, apiKey: "key", httpOptions: { baseUrl: url } });
  const ollama = new Ollama({ host: url });
  const bedrock = new BedrockRuntimeClient({
    endpoint: url,
    region: "us-east-1",
    credentials: { accessKeyId: "id", secretAccessKey: "secret" },
    requestHandler: new NodeHttpHandler(),
  });
  const messages = [{ role: "user", content: "hi" }];
  const [claude, gpt, gemini] = ["claude-opus-4-8", "gpt-5.2", "gemini-2.5-flash"];
  let socket;

  return {
    "Anthropic Messages": {
      api: "anthropic-messages",
      id: claude,
      bare: reader(
        () =>
          anthropic.messages.create({
            model: claude,
            max_tokens: 9000,
            stream: true,
            messages: [{ role: "user", content: [{ type: "text", text: "hi" }] }],
          }),
        (event) => event.delta?.text,
      ),
    },
    Bedrock: {
      api: "bedrock-converse-stream",
      id: claude,
      bare: reader(
        async () => {
          const input = {
            modelId: claude,
            inferenceConfig: {},
            messages: [{ role: "user", content: [{ text: "hi" }] }],
          };
          return (await bedrock.send(new ConverseStreamCommand(input))).stream;
        },
        (event) => event.contentBlockDelta?.delta.text,
      ),
    },
    Responses: {
      api: "openai-responses",
      id: gpt,
      bare: reader(
        () => openai.responses.create({ model: gpt, stream: true, input: messages }),
        (event) => event.delta,
      ),
    },
    "Responses over WebSocket": {
      api: "openai-responses",
      id: gpt,
      params: { transport: "websocket" },
      async bare() {
        socket ??= new ResponsesWS(openai);
        socket.send({ type: "response.create", model: gpt, input: messages });
        let text = "";
        for await (const { message } of socket.stream()) {
          if (message?.type === "response.completed") break;
          text += message?.delta ?? "";
        }
        return text;
      },
    },
    Gemini: {
      api: "google-generative-ai",
      id: gemini,
      bare: reader(
        () => google.models.generateContentStream({ model: gemini, contents: "hi" }),
        (chunk) => chunk.candidates[0].content.parts[0].text,
      ),
    },
    Ollama: {
      api: "ollama",
      id: "qwen3",
      bare: reader(
        () => ollama.chat({ model: "qwen3", stream: true, messages }),
        (chunk) => chunk.message.content,
      ),
    },
    "Chat Completions": {
      api: "openai-completions",
      id: "plain",
      bare: reader(
        () => openai.chat.completions.create({ model: "plain", stream: true, messages }),
        (chunk) => chunk.choices[0]?.delta.content,
      ),
    },
  };
}

function reader(open, textOf) {
  return async () => {
    let text = "";
    for await (const event of await open()) text += textOf(event) ?? "";
    return text;
  };
}

async function measure(read) {
  let text;
  const ms = await cpuMs(async () => {
    text = await read();
  });
  assert.equal(text, DELTAS.join(""));
  return ms;
}
