import { expect, onTestFinished, test, vi } from "vitest";
import { McpServer } from "../../src/agent/mcp/server.js";
import { HOUR_MS } from "../../src/base/time.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { toolsIn, use } from "../agents/support.js";
import { startBot } from "../support/bot.js";
import { latch } from "../support/scratch.js";
import { untilListed } from "./support.js";

const text = (text) => ({ type: "text", text });
const outputSchema = { type: "object", properties: { count: { type: "number" } }, required: ["count"] };

/** Lists one tool to a page, and keeps sessions. A tool gives its result, or writes to the response itself. */
async function serve(tools) {
  const server = { tools, seen: [], sessions: 0, session: undefined, isListing: true };
  const results = {
    initialize({ protocolVersion }, response) {
      server.session = `session-${++server.sessions}`;
      response.setHeader("mcp-session-id", server.session);
      return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "wiki", version: "1" } };
    },
    "tools/list"({ cursor = "0" } = {}, response) {
      if (!server.isListing) return void response.writeHead(503).end();
      const [name, next] = Object.keys(tools).slice(Number(cursor));
      const page = [{ name, inputSchema: { type: "object" }, outputSchema }];
      return { tools: page, nextCursor: next && String(Number(cursor) + 1) };
    },
    "tools/call": ({ name }, response) => tools[name](response),
  };

  const { url, close } = await serveOnLoopback(async ({ method: verb, headers }, response, body) => {
    if (verb !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(body);
    const session = headers["mcp-session-id"];
    if (method !== "initialize" && (!session || session !== server.session)) {
      return response.writeHead(session ? 404 : 400).end();
    }

    server.seen.push(method);
    if (id === undefined) return response.writeHead(202).end();
    const result = await results[method](params, response);
    if (result) sendJson(response, 200, { jsonrpc: "2.0", id, result });
  });
  onTestFinished(close);
  return Object.assign(server, { url, times: (method) => server.seen.filter((seen) => seen === method).length });
}

async function startWith(tools) {
  const server = await serve(tools);
  const chat = await startBot({ config: { mcp: { servers: { wiki: { url: server.url } } } } });
  await untilListed(chat);
  return { chat, server };
}

async function connectTo({ url }) {
  const listings = [];
  const log = { info() {}, warn() {}, error() {}, debug() {} };
  const client = new McpServer(
    "wiki",
    { url },
    { log, onTools: (tools) => listings.push(tools.map(({ name }) => name)) },
  );
  onTestFinished(() => client.stop());
  await client.start();
  return { client, listings };
}

test("every page of tools is offered, and a call on an expired session runs once, on a new one", async () => {
  const ok = () => ({ content: [text("ok")] });
  const { chat, server } = await startWith({ a: ok, b: ok, c: ok });
  server.session = undefined;
  expect(await use(chat, "wiki__c")).toBe("ok");
  expect(toolsIn(chat.lastRequest()).slice(-3)).toEqual(["wiki__a", "wiki__b", "wiki__c"]);
  expect([server.sessions, server.times("tools/call")]).toEqual([2, 1]);
});

test("a structured result is shown unless the content repeats it, and is no error if it strays from its schema", async () => {
  const rows = { rows: ["Alpha", "Beta", "Gamma"] };
  const sound = { type: "audio", mimeType: "audio/wav", data: "AAAA".repeat(100) };
  const { chat } = await startWith({
    summary: () => ({ content: [text("3 rows")], structuredContent: rows }),
    repeat: () => ({ content: [text(JSON.stringify(rows))], structuredContent: rows }),
    media: () => ({ content: [sound], structuredContent: { content: [sound] } }),
  });
  expect(await use(chat, "wiki__summary")).toBe(`3 rows\n${JSON.stringify(rows)}`);
  expect(await use(chat, "wiki__repeat")).toBe(JSON.stringify(rows));
  expect(await use(chat, "wiki__media")).toMatch(/^\[A file is saved as inbox\/audio-\w+\.wav\. /);
});

test("a call whose stream ends with no answer fails without waiting out its time, and is not repeated", async () => {
  const { chat, server } = await startWith({
    pay: (response) => void response.writeHead(200, { "content-type": "text/event-stream" }).end(": bye\n\n"),
  });
  expect(await use(chat, "wiki__pay")).toContain("ended before the server answered");
  expect(server.times("tools/call")).toBe(1);
});

test("a call that is given up is cancelled, and a listing that then fails cuts off no other call", async () => {
  const finished = latch();
  const server = await serve({ hang() {}, slow: () => finished.then(() => ({ content: [text("done")] })) });
  const { client } = await connectTo(server);
  const stopping = new AbortController();
  const slow = client.call("slow", {}, new AbortController().signal);
  const hanging = client.call("hang", {}, stopping.signal);
  await expect.poll(() => server.times("tools/call")).toBe(2);

  server.isListing = false;
  stopping.abort();
  await expect(hanging).rejects.toThrow();
  await expect.poll(() => [server.times("notifications/cancelled"), server.times("tools/list")]).toEqual([1, 3]);
  server.tools.ping = () => ({ content: [] });
  await client.call("ping", {}, new AbortController().signal);

  finished.open();
  expect((await slow).content).toEqual([text("done")]);
  expect(server.sessions).toBe(1);
});

test("a change that the server did not announce is found in time", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const server = await serve({ old() {} });
  const { listings } = await connectTo(server);

  server.tools.added = () => {};
  vi.advanceTimersByTime(HOUR_MS / 6);
  await expect.poll(() => listings.at(-1)).toEqual(["old", "added"]);
});
