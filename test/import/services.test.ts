import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { converted } from "./support.js";

const keysOf = (notes) => notes.map((note) => note.split(": ")[0]);

test("speech and transcription move over with their keys", async () => {
  const { settings, variables, notes } = await converted(
    {
      tts: {
        auto: "inbound",
        provider: "openai",
        providers: { openai: { apiKey: "speech-key", speakerVoice: "coral" } },
      },
      tools: {
        media: {
          models: [
            { provider: "ollama", capabilities: ["image"] },
            { provider: "groq", capabilities: ["audio"] },
          ],
        },
      },
    },
    { ".env": "GROQ_API_KEY=groq-key" },
  );
  expect(settings.tools.media).toMatchObject({
    speech: { baseUrl: "https://api.openai.com/v1", model: "gpt-4o-mini-tts", voice: "coral", mode: "auto" },
    audio: { baseUrl: "https://api.groq.com/openai/v1", model: "whisper-large-v3-turbo" },
  });
  expect(Object.values(variables).sort()).toEqual(["groq-key", "speech-key"]);
  expect(keysOf(notes)).toEqual(["tools.media"]);
});

test("a speech server of one's own is not sent the vendor's key", async () => {
  const tts = { provider: "openai", openai: { baseUrl: "http://127.0.0.1:1/v1" } };
  const { settings } = await converted({ messages: { tts } }, { ".env": "OPENAI_API_KEY=vendor-key" });
  expect(settings.tools.media.speech).toEqual({ baseUrl: "http://127.0.0.1:1/v1", model: "gpt-4o-mini-tts" });
});

test.each([
  [{ tools: { web: { search: { apiKey: "key" } } } }, "", { provider: "brave", apiKey: expect.stringContaining("${") }],
  [{}, "TAVILY_API_KEY=key", { provider: "tavily", apiKey: expect.stringContaining("TAVILY_API_KEY") }],
  [
    { plugins: { entries: { searxng: { config: { webSearch: { baseUrl: "http://127.0.0.1:1" } } } } } },
    "",
    { provider: "searxng", baseUrl: "http://127.0.0.1:1" },
  ],
  [{ tools: { web: { search: { enabled: false } } } }, "BRAVE_API_KEY=key", undefined],
  [{ tools: { web: { search: { provider: "perplexity" } } } }, "BRAVE_API_KEY=key", undefined],
])("%j with %j searches with %j", async (source, env, search) => {
  expect((await converted(source, { ".env": env })).settings.tools?.web?.search).toEqual(search);
});

test("the web's tools include the search only where there is one", async () => {
  const source = { tools: { allow: ["group:web"] } };
  expect(await converted(source)).toMatchObject({ settings: { tools: { allow: ["web_fetch"] } }, notes: [] });
  expect((await converted(source, { ".env": "BRAVE_API_KEY=key" })).settings.tools.allow).toEqual([
    "web_fetch",
    "web_search",
  ]);
});

test("whole folders that the memory searched become knowledge", async () => {
  const docs = scratchFolder({ "a.md": "A" });
  const extraPaths = [docs, { path: docs, pattern: "a*" }, "gone"];
  const { settings, notes } = await converted({ memory: { search: { extraPaths } } });
  expect(settings.agents.defaults.knowledge).toEqual([docs]);
  expect(notes).toHaveLength(3);
});

test("a mapping with one path and one chat becomes a hook, and the others are named", async () => {
  const to = { channel: "telegram", to: "-100:topic:7", messageTemplate: "Explain this alert." };
  const mappings = [
    { match: { path: "/alerts" }, ...to },
    { match: { path: "mail", source: "gmail" }, ...to },
    { match: { path: "code" }, transform: { module: "a.js" }, ...to },
    { match: { path: "last" } },
  ];
  const hooks = { enabled: true, token: "t".repeat(32), mappings };
  const { settings, notes } = await converted({ hooks, channels: { telegram: {} } });
  expect(settings.hooks).toEqual({
    alerts: { token: expect.stringContaining("${"), to: "telegram:-100", thread: "7", prompt: "Explain this alert." },
  });
  expect(keysOf(notes).sort()).toEqual(["hooks", "hooks.mappings[1]", "hooks.mappings[2]", "hooks.mappings[3]"]);
  expect((await converted({ hooks: { ...hooks, enabled: false } })).settings.hooks).toBeUndefined();
});

test("MCP servers keep their time limit, and one that needs a sign-in says how", async () => {
  const url = "http://127.0.0.1:1/mcp";
  const servers = {
    a: { url, transport: "streamable-http", requestTimeoutMs: 20_000, auth: "oauth" },
    b: { url, transport: "sse" },
  };
  const { settings, notes } = await converted({ mcp: { servers } });
  expect(settings.mcp.servers).toEqual({ a: { url, timeoutSeconds: 20 } });
  expect(notes).toEqual([expect.stringContaining("natter mcp login a"), expect.stringContaining("SSE")]);
});

test.each([
  [undefined, "steer"],
  ["steer-backlog", "steer"],
  ["collect", "collect"],
])("the queue mode %s becomes %s", async (mode, expected) => {
  expect((await converted({ messages: { queue: { mode } } })).settings.messages.queue.mode).toBe(expected);
});

test.each([
  [{ version: 1, socket: { token: "t" }, defaults: {}, agents: {} }, undefined],
  [{ version: 1, defaults: { security: "deny" } }, ["exec", "run"]],
])("the approvals %j deny %j", async (approvals, deny) => {
  const { settings } = await converted({}, { "exec-approvals.json": JSON.stringify(approvals) });
  expect(settings.tools?.deny).toEqual(deny);
});
