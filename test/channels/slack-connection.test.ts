import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { slack, slackType } from "../../channels/slack/index.js";
import { LISTING_SCOPES } from "../../channels/slack/leads.js";
import { SCOPES } from "../../channels/slack/scopes.js";
import { configuredChannels } from "../../src/app/config/channels.js";
import { chatTypeOf, scopeOf } from "../../src/testing/slack-rules.js";
import { spawnIn } from "../support/cli.js";
import { latch } from "../support/scratch.js";
import { createWorld } from "../support/world.js";
import { startSlackBot } from "./slack-bot.js";
import { ids, manifest, start } from "./slack-platform.js";

const DM = "DUOWNER";

async function startOverHttp(options) {
  const settings = (fake) => ({ appToken: undefined, signingSecret: fake.delivery.signingSecret });
  const chat = await startSlackBot({ ...options, settings });
  chat.fake.delivery.requestUrl = /http:\S+(?=\.$)/m.exec(chat.logged("info").join("\n"))[0];
  return chat;
}

async function startPlatform() {
  const platform = await start();
  onTestFinished(() => platform.close());
  return platform;
}

describe.each([
  ["Socket Mode", startSlackBot],
  ["HTTP", startOverHttp],
])("over %s", (_, startChat) => {
  test("an event is not acknowledged until it is stored, and its repeat is no second turn", async () => {
    const stored = latch();
    let deliveries = 0;
    const { fake, ask, shown } = await startChat({
      wrap: (receive) => async (message) => {
        if (++deliveries === 2) stored.open();
        await stored;
        return receive(message);
      },
    });
    expect(await fake.say(ids.owner, DM, "one").delivered).toEqual([2]);
    await expect.poll(() => shown(DM)).toHaveLength(1);
    await ask(DM, "two");
    expect(shown(DM).map(([text]) => text)).toEqual(["echo: one", "echo: two"]);
  });

  test("an event that could not be stored comes again", async () => {
    let failures = 1;
    const { fake, ask } = await startChat({
      wrap: (receive) => (message) => (failures-- > 0 ? Promise.reject(new Error("disk full")) : receive(message)),
    });
    fake.delivery.retryDelaysMs = Array(100).fill(200);
    expect((await ask(DM, "one")).reply).toBe("echo: one");
  });
});

describe("HTTP", () => {
  test("takes commands and presses, and opens no socket", async () => {
    const { fake, shown } = await startOverHttp();
    expect(await fake.command(ids.guest, DM, "verbose")).toMatchObject({ response_type: "ephemeral" });
    await fake.command(ids.owner, DM, "verbose");
    await expect.poll(() => shown(DM)).toHaveLength(1);
    await fake.press(ids.owner, fake.shown(DM)[0], "✓ off");
    await expect.poll(() => shown(DM).at(-1)[0]).toBe("Verbose logging disabled.");
    expect(fake.calls.map(({ method }) => method)).not.toContain("apps.connections.open");
  });

  test("a mention through an app is taken when Slack sends it again, if its sender could not be looked up", async () => {
    const { fake, shown } = await startOverHttp();
    fake.delivery.retryDelaysMs = [0, 0];
    fake.failures.push({ method: "users.info", error: "internal_error", times: 2 });
    const event = { type: "message", channel: ids.group, user: ids.owner, bot_id: "BAPP", text: "<@UBOT> !verbose on" };
    expect(await fake.delivery.event({ ...event, ts: (Date.now() / 1000).toFixed(6) })).toBe(2);
    await expect.poll(() => shown(ids.group)).toHaveLength(1);
  });

  test("answers Slack's challenge, but only with a true and recent signature", async () => {
    const { delivery } = (await startOverHttp()).fake;
    const body = JSON.stringify({ type: "url_verification", challenge: "سلام" });
    const post = (signed) =>
      fetch(delivery.requestUrl, { method: "POST", body, headers: { "content-type": "application/json", ...signed } });

    expect(await (await post(delivery.sign(body))).json()).toEqual({ challenge: "سلام" });
    for (const signed of [{}, delivery.sign("another body"), delivery.sign(body, Date.now() - 6 * 60_000)])
      expect((await post(signed)).status).toBe(401);
  });
});

describe("the socket", () => {
  test("stays open while it is renewed, as Slack would not repeat a command, and both sockets close at the end", async () => {
    const { fake, ask, shown, logged, stop } = await startSlackBot();
    fake.beforeCall = (method) => method === "apps.connections.open" && fake.command(ids.owner, DM, "think low");
    fake.delivery.refresh();
    await expect.poll(() => fake.delivery.socketCount).toBe(2);
    await expect.poll(() => shown(DM)).toEqual([["Thinking level set to low.", undefined]]);
    expect((await ask(DM, "one")).reply).toBe("echo: one");
    expect([...logged("warn"), ...logged("error")]).toEqual([]);

    await stop();
    await expect.poll(() => fake.delivery.socketCount).toBe(0);
  });

  test("is replaced in silence when it drops, and what fell in the gap is answered", async () => {
    const { fake, ask, shown, logged } = await startSlackBot();
    await ask(DM, "one");
    fake.delivery.retryDelaysMs = [];
    fake.beforeCall = (method) => method === "apps.connections.open" && fake.say(ids.owner, DM, "gap").delivered;
    fake.delivery.dropSockets();
    await expect.poll(() => shown(DM).at(-1)[0]).toBe("echo: gap");
    expect([...logged("warn"), ...logged("error")]).toEqual([]);
  });

  test("comes back after an outage, and the process prints only its own log, with no token or text", async () => {
    const [{ fake, settings }, world] = await Promise.all([startPlatform(), createWorld()]);
    const channels = { slack: { apiRoot: fake.apiRoot, dmPolicy: "open" } };
    Object.assign(world.config, { channels, logging: { level: "debug" } });
    const env = { SLACK_BOT_TOKEN: settings.botToken, SLACK_APP_TOKEN: settings.appToken };
    const bot = spawnIn(world, ["start"], { env });
    await expect.poll(() => bot.logged("info")).toContain("Connected.");

    fake.delivery.retryDelaysMs = Array(100).fill(200);
    fake.failures.push({ method: "apps.connections.open", error: "down", status: 502 });
    fake.dropConnections();
    fake.say(ids.owner, DM, "private words");
    await expect.poll(() => fake.shown(DM)).toHaveLength(1);
    expect(bot.logged("error")).toEqual(["Slack answered with error 502. Natter keeps trying."]);

    const { code, stdout, stderr } = await bot.signal("SIGTERM");
    expect([code, stdout, stderr.split("\n").filter((line) => !line.startsWith("{"))]).toEqual([0, "", [""]]);
    expect(stderr).not.toMatch(/not-a-real|private words/);
  });
});

describe("setting up", () => {
  test.each([
    [{ botToken: "xoxb-wrong" }, /refused the bot token \(invalid_auth\).*SLACK_BOT_TOKEN/],
    [{ appToken: "xapp-wrong" }, /refused the app-level token \(invalid_auth\).*SLACK_APP_TOKEN/],
  ])("%j is explained, and final", async (wrong, message) => {
    const channel = slack({ ...(await startPlatform()).settings, ...wrong });
    await expect(channel.start({})).rejects.toMatchObject({
      message: expect.stringMatching(message),
      retryable: false,
    });
    await channel.stop();
  });

  test("missing scopes are named at the start, and a reply waits until its scope is granted", async () => {
    const { fake, shown, logged } = await startSlackBot({
      prepare: ({ installation }) => (installation.scopes = installation.scopes.filter((it) => it !== "chat:write")),
    });
    expect(logged("warn")).toEqual([expect.stringMatching(/lacks chat:write \(to reply\)\. .*reinstall/)]);
    fake.say(ids.owner, DM, "one");
    await expect.poll(() => logged("error")).toEqual([expect.stringContaining("lacks the scope chat:write")]);
    fake.installation.scopes.push("chat:write");
    await expect.poll(() => shown(DM)).toEqual([["echo: one", undefined]]);
  });

  test.each([
    [undefined, { SLACK_BOT_TOKEN: "xoxb-1" }, /^channels.slack needs appToken .* or signingSecret/],
    [undefined, { SLACK_APP_TOKEN: "xapp-1" }, /^channels.slack.botToken missing.*SLACK_BOT_TOKEN/],
    [{ botToken: "xapp-1" }, { SLACK_APP_TOKEN: "xapp-1" }, /^channels.slack.botToken is not a bot token/],
    [{ accounts: { b: { botToken: "xoxb-1" } } }, {}, /^channels.slack.accounts.b needs appToken/],
  ])("the configuration %j with %j gets one message", (written, env, message) => {
    const { faults } = configuredChannels({ slack: written }, [slackType], env);
    expect(faults.map((fault) => `${fault.path.join(".")} ${fault.message}`)).toEqual([expect.stringMatching(message)]);
  });

  test("the manifest and the manual have exactly the scopes and events that the code uses", () => {
    const sources = readdirSync("channels/slack").map((name) => readFileSync(`channels/slack/${name}`, "utf8"));
    const methods = sources.join("").match(/(?<=api\.)\w+\.\w+(?=\()/gi);
    const chats = ["C", "G", "D", "M"];
    const called = methods.flatMap((method) => chats.flatMap((channel) => scopeOf(method, { channel }) ?? []));
    const optional = [...Object.keys(LISTING_SCOPES), "usergroups:read"];
    const needed = called.filter((scope) => !optional.includes(scope));
    const scopes = [...new Set([...needed, "app_mentions:read", "commands"])].sort();
    const events = [
      "app_mention",
      ...chats.map((channel) => chatTypeOf(channel).event),
      "agent_session_stopped",
      "reaction_added",
      "reaction_removed",
    ];

    expect(manifest.oauth_config.scopes.bot).toEqual([
      ...scopes,
      ...Object.keys(LISTING_SCOPES),
      "assistant:write",
      "reactions:read",
    ]);
    expect(Object.keys(SCOPES)).toEqual(scopes);
    expect(manifest.settings.event_subscriptions.bot_events).toEqual(events);
    const manual = readFileSync("docs/slack.md", "utf8");
    expect([...scopes, ...events].filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  });
});

describe("download", () => {
  async function withFile(mediaType = "text/plain") {
    const { fake, settings } = await startPlatform();
    const file = fake.upload("a", mediaType, Buffer.from("contents"));
    return { fake, file, download: () => slack(settings).download({ ref: file.id }, new AbortController().signal) };
  }

  test.each(["text/plain", "text/html"])("gets %s without start", async (mediaType) => {
    expect(await (await (await withFile(mediaType)).download()).text()).toBe("contents");
  });

  test("asks no other host for a file", async () => {
    const [{ file, download }, elsewhere] = await Promise.all([withFile(), withFile()]);
    file.url_private_download = `${elsewhere.fake.apiRoot}/auth.test`;
    await expect(download()).rejects.toThrow("not kept in Slack");
    expect(elsewhere.fake.calls).toEqual([]);
  });

  test("does not take the sign-in page for the file, and names the scope", async () => {
    const { fake, download } = await withFile();
    const refusal = { message: expect.stringContaining("files:read"), retryable: false };
    fake.asksToSignIn = true;
    await expect(download()).rejects.toMatchObject(refusal);
    fake.installation.scopes = [];
    await expect(download()).rejects.toMatchObject(refusal);
  });
});
