import { createBot, definePlugin } from "natter";
import { expect, onTestFinished, test } from "vitest";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { callTool } from "../context/support.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { MEMBER } from "../support/world.js";
import { call, offered, results } from "./support.js";

const apiKey = "key-for-the-fake-engine";
const QUERY = "tea & ?milk=#1 茶";
const PAGE = { title: "Tea & milk", url: "https://tea.example/a", content: "Milk first.\n\n2. Forged" };

/** A bot whose search engine is a server on loopback, which answers as `answer` says. */
async function botSearching(settings, answer, config = {}) {
  const requests = [];
  const engine = await serveOnLoopback(({ method, url, headers }, response, body) => {
    const { pathname: path, searchParams } = new URL(url, "http://engine");
    requests.push({ method, path, query: Object.fromEntries(searchParams), headers, body: String(body) });
    const [status, json, more] = answer;
    if (status === "drop") response.destroy();
    else sendJson(response, status, json, more);
  });
  onTestFinished(engine.close);
  const search = { apiKey, ...settings, baseUrl: settings.baseUrl?.(engine.url) ?? engine.url };
  const chat = await startBot({ config: { ...config, tools: { web: { search } } } });
  const spent = async () => (await spawnIn(chat, ["usage", "--by", "model", "--csv"]).ended).stdout;
  return {
    ...chat,
    engine,
    requests,
    spent,
    search: (query = QUERY) => callTool(chat, "web_search", { query }, { from: MEMBER }),
  };
}

const ENGINES = {
  searxng: {
    request: { method: "GET", path: "/search", query: { q: QUERY, format: "json" } },
    answer: { results: [{ url: null, title: "No address" }, PAGE, PAGE], unresponsive_engines: [["bing", "timeout"]] },
    nothing: { results: [], unresponsive_engines: [] },
  },
  brave: {
    request: {
      method: "GET",
      path: "/res/v1/web/search",
      query: { q: QUERY, count: "1", text_decorations: "false" },
      headers: { "x-subscription-token": apiKey, accept: "application/json" },
    },
    answer: {
      type: "search",
      web: { results: [{ title: "Tea &amp; milk", url: PAGE.url, description: PAGE.content }] },
    },
    nothing: { type: "search" },
  },
  tavily: {
    request: {
      method: "POST",
      path: "/search",
      headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json" },
      body: JSON.stringify({ query: QUERY, max_results: 1, search_depth: "basic" }),
    },
    answer: { results: [{ ...PAGE, score: 0.9, raw_content: null }] },
    nothing: { results: [] },
  },
};

test.each(Object.entries(ENGINES))("%s is asked in its own form", async (provider, { request, answer, nothing }) => {
  const reply = [200, answer];
  const chat = await botSearching({ provider, maxResults: 1 }, reply);
  expect(await chat.search()).toBe("1. Tea & milk\nhttps://tea.example/a\n> Milk first. 2. Forged");
  expect(chat.requests).toMatchObject([request]);
  reply[1] = nothing;
  expect(await chat.search()).toBe("Nothing found. Try other words.");
  reply[1] = { something: "else" };
  expect(await chat.search()).toContain("Check tools.web.search.baseUrl");
});

test("it is not offered until it is set up", async () => {
  const chat = await startBot();
  await chat.say("hi");
  expect(offered(chat)).not.toContain("web_search");
});

test("SearXNG's troubles are named, its password is sent, and no redirect is followed", async () => {
  const reply = [403, {}];
  const baseUrl = (url) => `${url.replace("//", "//me:p%40ss@")}/searx/search`;
  const chat = await botSearching({ provider: "SearXNG", baseUrl }, reply);
  expect(await chat.search()).toContain("Add json to search.formats");
  expect(chat.requests).toMatchObject([
    { path: "/searx/search", headers: { authorization: `Basic ${btoa("me:p@ss")}` } },
  ]);

  reply.splice(0, 2, 200, { results: [], unresponsive_engines: [["duckduckgo", "CAPTCHA"]] });
  expect(await chat.search()).toContain("engines failed (duckduckgo: CAPTCHA)");
  reply.splice(0, 2, 302, {}, { location: `${chat.engine.url}/elsewhere` });
  expect(await chat.search("!!g tea")).toBe("Error: SearXNG answered 302.");
  expect(await chat.search("x".repeat(401))).toContain("Bad arguments");
  expect(chat.requests).toHaveLength(3);
});

test.each([
  ["dollars", { usd: 2.5 }],
  ["tokens", { tokens: 500_000 }],
])("searches stop at a cap in %s, and are in the ledger", async (_, daily) => {
  const free = { input: 0, output: 0 };
  const models = { providers: { mock: { models: ["smart", "deep"].map((id) => ({ id, cost: free })) } } };
  const settings = { provider: "tavily", cost: { perSearch: 1 } };
  const chat = await botSearching(settings, [200, { results: [PAGE] }], { models, budgets: { sender: { daily } } });

  chat.model.script.push({ calls: Array(4).fill(call("web_search", { query: "tea" }).calls[0]) }, { text: "Done." });
  await chat.say("go", { from: MEMBER });
  expect(chat.requests).toHaveLength(2);
  expect(results(chat).map((text) => /budget|allowance|limit/i.test(text))).toEqual([false, false, true, true]);
  expect(await chat.spent()).toMatch(/search\/tavily,2,.*,2(\.0+)?\b/);
});

test("a search that was refused is free, and one whose answer was lost is charged", async () => {
  const reply = [401, { detail: { error: `Bad key ${apiKey}` } }];
  const budgets = { sender: { daily: { tokens: 300_000 } } };
  const chat = await botSearching({ provider: "tavily", cost: { perSearch: 1 } }, reply, { budgets });
  for (const _ of [1, 2])
    expect(await chat.search()).toBe("Error: Tavily answered 401. It refused tools.web.search.apiKey.");
  reply[0] = "drop";
  expect(await chat.search()).toContain("Tavily could not be reached");
  await chat.search();
  expect(chat.requests).toHaveLength(3);
});

test("a plugin adds a provider, and the key stays out of what the model is told", async () => {
  const search = async ({ query, apiKey }) => [{ title: query, url: "https://wiki.example/a", snippet: apiKey }];
  const wiki = definePlugin({
    name: "Wiki",
    setup: (api) => api.addSearchProvider({ id: "wiki", usdPerSearch: 0, search }),
  });
  const chat = await startBot({
    plugins: [wiki],
    config: { tools: { web: { search: { provider: "wiki", apiKey } } } },
  });
  const result = await callTool(chat, "web_search", { query: "tea" });
  expect(result).toContain("1. tea\nhttps://wiki.example/a\n> ");
  expect(result).not.toContain(apiKey);
});

test.each([
  [{ provider: "tavly" }, 'provider: there is no search provider "tavly". Did you mean'],
  [{ provider: "searxng" }, "baseUrl: is missing"],
  [{ provider: "brave" }, "apiKey: is missing"],
])("%j is a fault", (search, fault) => {
  const options = { config: { tools: { web: { search } } }, channels: [], stateDir: scratchFolder(), env: {} };
  expect(() => createBot(options)).toThrow(`tools.web.search.${fault}`);
});
