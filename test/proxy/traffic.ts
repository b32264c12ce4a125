// Each kind of connection that Natter makes, to servers that have a name only behind the proxy. A process that went
// around the proxy could not connect. The file that calls this spies on src/testing/http.js.

import { fileURLToPath } from "node:url";
import { beforeEach, describe, expect, onTestFailed, onTestFinished, test, vi } from "vitest";
import { FakeDiscord } from "../../src/testing/fake-discord.js";
import { FakeSlack } from "../../src/testing/fake-slack.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { call } from "../agents/support.js";
import { manifest } from "../channels/slack-platform.js";
import { IDS, PLATFORMS, shownTo, textsOf } from "../chat-sdk/support.js";
import { serveProtected } from "../mcp/oauth-server.js";
import { runCli, spawnIn } from "../support/cli.js";
import { ADAPTERS, AWS_ENV, startStrict, vendorsAt } from "../support/vendors.js";
import { createWorld, merge, OWNER } from "../support/world.js";
import { far, HOST, PASSWORD, variablesFor } from "./support.js";

const FETCH_PAGE = fileURLToPath(new URL("fetch-page.mjs", import.meta.url));
const NOTE = Buffer.from("The code is 4711.");

export function testTraffic(startProxy) {
  let proxy;
  let env;
  let scheme;

  beforeEach(async () => {
    vi.mocked(serveOnLoopback).mockReset();
    proxy = await startProxy();
    env = variablesFor(proxy);
    scheme = "https";
    const actual = await vi.importActual("../../src/testing/http.js");
    vi.mocked(serveOnLoopback).mockImplementation(async (handle) => {
      const server = await actual.serveOnLoopback(handle);
      return { ...server, url: far(server.url, scheme) };
    });
  });

  async function serve(handle) {
    const server = await serveOnLoopback(handle);
    onTestFinished(server.close);
    return server.url;
  }

  /** The model sends the first file that it is given back, so that there is a download and an upload. */
  async function startEchoingFiles(config) {
    const world = await createWorld({ config, files: { "back.txt": String(NOTE) } });
    world.model.script.push(call("send_file", { path: "back.txt" }), { text: "Done." });
    const bot = spawnIn(world, ["start"], { env });
    onTestFailed(() => console.log(bot.stderr));
    return world;
  }

  const expectNoteRead = ({ model }) => expect(JSON.stringify(model.requests[0].body)).toContain(String(NOTE));

  describe.each(["https", "http"])("over %s", (wanted) => {
    beforeEach(() => {
      scheme = wanted;
    });

    test("Telegram polls, downloads and uploads", async () => {
      const world = await startEchoingFiles();
      const document = { ...world.telegram.upload(NOTE), file_name: "note.txt", mime_type: "text/plain" };
      world.telegram.say(OWNER, undefined, { document });

      await expect.poll(() => world.shown()).toContain("Done.");
      expectNoteRead(world);
      expect(world.telegram.messages.flatMap(({ files = [] }) => files)).toHaveLength(1);
      const methods = new Set(proxy.asked.map((line) => line.split(" ")[0]));
      expect(methods.has("CONNECT")).toBe(scheme === "https" || proxy.url.startsWith("socks"));
    });

    test("Discord opens its socket, downloads and uploads", async () => {
      const discord = await FakeDiscord.start();
      onTestFinished(() => discord.close());
      const user = "100000000000000007";
      const world = await startEchoingFiles({
        channels: { discord: { token: discord.token, apiRoot: discord.apiRoot, pacing: false } },
        commands: { ownerAllowFrom: [`discord:${user}`] },
      });
      await expect.poll(() => discord.commands).not.toEqual([]);
      const chat = discord.directChatWith(user);
      discord.say(user, chat, "hi", {
        attachments: [discord.upload({ name: "note.txt", mediaType: "text/plain", bytes: NOTE })],
      });

      await expect.poll(() => JSON.stringify(discord.shown(chat))).toContain("Done.");
      expectNoteRead(world);
      expect(JSON.stringify(discord.shown(chat))).toContain("back.txt");
    });

    test("Slack opens its socket, downloads and uploads", async () => {
      const slack = await FakeSlack.start({
        scopes: manifest.oauth_config.scopes.bot,
        events: manifest.settings.event_subscriptions.bot_events,
      });
      onTestFinished(() => slack.close());
      const { botToken, appToken, apiRoot } = slack;
      const world = await startEchoingFiles({
        channels: { slack: { botToken, appToken, apiRoot, pacing: false } },
        commands: { ownerAllowFrom: ["slack:U7"] },
      });
      await expect.poll(() => slack.delivery.socketCount).toBe(1);
      slack.say("U7", "DU7", "hi", { subtype: "file_share", files: [slack.upload("note.txt", "text/plain", NOTE)] });

      await expect.poll(() => JSON.stringify(slack.shown("DU7"))).toContain("Done.");
      expectNoteRead(world);
      expect(slack.calls.map(({ method }) => method)).toContain("files.completeUploadExternal");
    });

    test("web_fetch has the proxy connect to the address that was checked, and to no other", async () => {
      const secret = await serve((_, response) => response.end("private"));
      const url = await serve(({ url, headers }, response) =>
        url === "/away" ? response.writeHead(302, { location: secret }).end() : response.end(`at ${headers.host}`),
      );
      const { port, host } = new URL(url);
      const fetchPage = async (path) => (await runCli([url + path, port], { script: FETCH_PAGE, env })).stdout.trim();

      expect(await fetchPage("/")).toBe(`at ${host}`);
      expect(await fetchPage("/away")).toBe(`Cannot fetch that: ${HOST} is not a public address.`);
      expect(new Set(proxy.asked)).toEqual(new Set([`CONNECT 127.0.0.1:${port}`]));
    });
  });

  test.each(IDS)("%s checks a webhook, signs in and answers", async (id) => {
    const fake = await PLATFORMS[id].Fake.start();
    onTestFinished(() => fake.close());
    fake.url = far(fake.url);
    proxy.standIns.set(443, fake.port);
    const open = { ...(id !== "github" && { dmPolicy: "open" }), groupPolicy: "open", pacing: false };
    const world = await createWorld({ config: { channels: { [id]: { ...fake.settings, ...open } } } });
    world.model.respond = () => ({ text: "Done." });
    const bot = spawnIn(world, ["start"], { env });
    onTestFailed(() => console.log(bot.stderr));

    const webhook = new RegExp(`http://127\\.0\\.0\\.1:\\d+/webhooks/${id}/default`);
    await expect.poll(() => bot.stderr).toMatch(webhook);
    await expect.poll(() => bot.logged("info").filter((line) => line === "Connected.")).toHaveLength(2);
    fake.webhook = (init) => fetch(webhook.exec(bot.stderr)[0], init);
    await fake.say(1, "hello");
    await expect.poll(() => textsOf(shownTo(fake, 1))).toEqual(["Done."]);
  });

  test("web_search reaches its engine", async () => {
    const results = [{ title: "Tea", url: "https://tea.example", content: "Milk first." }];
    const baseUrl = await serve((_, response) => sendJson(response, 200, { results }));
    const world = await createWorld({ config: { tools: { web: { search: { provider: "searxng", baseUrl } } } } });
    world.model.script.push(call("web_search", { query: "tea" }), { text: "Done." });
    await spawnIn(world, ["agent", "--message", "hi"], { env }).ended;
    expect(JSON.stringify(world.model.requests.at(-1).body)).toContain("Milk first.");
  });

  test.each(ADAPTERS)("a model answers on %s", async (_, ref, params) => {
    const strict = await startStrict();
    const agents = { defaults: { model: ref, models: { [ref]: { params } } } };
    const world = await createWorld({ config: merge(vendorsAt(strict.url), { agents }) });

    const { code, stderr } = await spawnIn(world, ["agent", "--message", "hi"], { env: { ...env, ...AWS_ENV } }).ended;
    expect({ code, stderr }).toMatchObject({ code: 0 });
    expect(strict.requests).toHaveLength(1);
  });

  test("catalogs, transcription and speech are reached", async () => {
    const paths = new Set();
    const baseUrl = await serve(({ url }, response) => {
      paths.add(url);
      sendJson(response, 200, { text: "hello", data: [] });
    });
    const media = { audio: { baseUrl, model: "ears" }, speech: { baseUrl, model: "mouth", mode: "on" } };
    const pricing = { enabled: true, catalogs: { litellm: `${baseUrl}/litellm`, openrouter: `${baseUrl}/openrouter` } };
    const agents = { defaults: { models: { "openai/gpt-5.2": {} } } };
    const providers = { openai: { apiKey: "never-used" } };
    const world = await createWorld({ config: { agents, tools: { media }, models: { pricing, providers } } });
    spawnIn(world, ["start"], { env });
    world.telegram.say(OWNER, undefined, {
      voice: { ...world.telegram.upload(NOTE), mime_type: "audio/ogg", duration: 1 },
    });

    await expect
      .poll(() => [...paths])
      .toEqual(expect.arrayContaining(["/litellm", "/audio/transcriptions", "/audio/speech"]));
  });

  test("an MCP login works, and doctor reaches everything and names the proxy", async () => {
    const wiki = await serveProtected();
    const oauth = { grant: "client_credentials", clientId: "desk", clientSecret: "secret-of-desk" };
    const world = await createWorld({ config: { mcp: { servers: { wiki: { url: wiki.url, oauth } } } } });
    expect((await spawnIn(world, ["mcp", "login", "wiki"], { env }).ended).stdout).toContain("Logged in to wiki.");

    const { stdout } = await spawnIn(world, ["doctor"], { env }).ended;
    expect(stdout).toContain(`https:// goes through ${proxy.url} (HTTPS_PROXY), except to loopback.`);
    expect(stdout).toContain("wiki answers.");
    expect(stdout).not.toContain(PASSWORD);
    expect(stdout).not.toMatch(/cannot (be )?reach/i);
  });

  test("doctor says when the proxy refuses its login", async () => {
    const world = await createWorld();
    const wrong = { ...env, HTTPS_PROXY: env.HTTPS_PROXY.replace(PASSWORD, "wrong-password") };
    const { code, stdout } = await spawnIn(world, ["doctor"], { env: wrong }).ended;
    expect(code).toBe(1);
    expect(stdout).toContain("The proxy in HTTPS_PROXY wants another name and password");
    expect(stdout).toContain("Cannot reach Telegram (proxy_login_refused)");
    expect(stdout).not.toContain("wrong-password");
  });
}
