import { readdirSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { FakeModel, FakeSlack, FakeTelegram } from "natter/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { manifest } from "../channels/slack-platform.js";
import { scratchFolder } from "../support/scratch.js";

const SECRET = "a-secret-of-the-example";

// Each main.ts runs as it is. Only the addresses of the model and the platform are changed, and where data and logs go.
const rig = vi.hoisted(() => ({}));

vi.mock("natter", async (original) => {
  const natter = await original();
  function createBot(options) {
    const openai = { baseUrl: rig.model.url, api: "openai-completions", models: [rig.priced] };
    const config = {
      ...options.config,
      gateway: { port: 0 },
      models: { pricing: { enabled: false }, providers: { openai } },
    };
    const logTo = { write: (line) => rig.logs.push(JSON.parse(line)) };
    const bot = natter.createBot({ ...options, config, logTo, stateDir: scratchFolder(), env: rig.env });
    onTestFinished(() => bot.stop());
    return bot;
  }
  return { ...natter, createBot };
});
vi.mock("natter/slack", async (original) => {
  const { slack } = await original();
  return { slack: (options) => slack({ ...options, apiRoot: rig.slack.apiRoot }) };
});
vi.mock("natter/telegram", async (original) => {
  const { telegram } = await original();
  return { telegram: (options) => telegram({ ...options, apiRoot: rig.telegram.url }) };
});

/** Runs an example with the variables that its README lists, and no others. */
async function runExample(name) {
  const { oauth_config: oauth, settings } = manifest;
  const slack = await FakeSlack.start({ scopes: oauth.scopes.bot, events: settings.event_subscriptions.bot_events });
  const [model, telegram, requests] = [await FakeModel.start(), await FakeTelegram.start(), []];
  const company = await serveOnLoopback(({ url }, response, body) => {
    requests.push(`${url} ${body}`);
    sendJson(response, 200, { id: 7, status: "open", subject: "Printer" });
  });
  for (const server of [slack, model, telegram, company]) onTestFinished(() => server.close());

  const [, listed] = /```sh\n(.*?)```/s.exec(readFileSync(`examples/${name}/README.md`, "utf8"));
  const tokens = {
    SLACK_BOT_TOKEN: slack.botToken,
    SLACK_APP_TOKEN: slack.appToken,
    TELEGRAM_BOT_TOKEN: telegram.token,
  };
  const fill = (value) => (value === "..." ? SECRET : value.replaceAll(/https:\/\/[\w.]+/g, company.url));
  const env = Object.fromEntries(
    Object.entries(parseEnv(listed)).map(([key, value]) => [key, tokens[key] ?? fill(value)]),
  );
  for (const [key, value] of Object.entries(env)) vi.stubEnv(key, value);
  onTestFinished(() => void vi.unstubAllEnvs());

  const priced = { id: env.NATTER_MODEL.replace("openai/", ""), cost: { input: 1, output: 1 } };
  Object.assign(rig, { slack, model, telegram, requests, env, priced, logs: [] });
  for (const signal of ["SIGINT", "SIGTERM"]) {
    const before = process.listeners(signal);
    onTestFinished(() => {
      for (const listener of process.listeners(signal)) if (!before.includes(listener)) process.off(signal, listener);
    });
  }
  await import(`../../examples/${name}/main.ts`);
  return rig;
}

const TRIALS = {
  async "it-desk"({ slack, logs }) {
    await slack.command("UANN", "DUANN", "printer is broken", "/ticket");
    await expect.poll(() => slack.shown("DUANN").map(({ view }) => view?.text)).toEqual(["Opened ticket 7."]);
    // It is open to everyone, so it gives no pairing code, and it reads no NATTER_OWNER.
    expect(logs.map(({ msg }) => msg)).toContain(
      'This bot has no owner yet. Put "slack:<your id>" in config.commands.ownerAllowFrom.',
    );
  },
  async support({ telegram }) {
    telegram.say(5, "Hello");
    await expect.poll(() => telegram.chat(5).map(({ text }) => text)).toEqual(["echo: Hello"]);
  },
  async "on-call"({ logs }) {
    await expect
      .poll(() => logs)
      .toContainEqual(expect.objectContaining({ channel: "slack:default", msg: "Connected." }));
  },
  async helpdesk({ logs, requests }) {
    const [url] = /http:\S+\/webhooks\/[\w/-]+/.exec(logs.map(({ msg }) => msg).join("\n"));
    const body = JSON.stringify({ id: "1", ticket: "7", author: "ann", text: "Hello" });
    await fetch(url, { method: "POST", headers: { authorization: `Bearer ${SECRET}` }, body });
    await expect.poll(() => requests).toEqual(['/api/tickets/7/replies {"text":"echo: Hello"}']);
  },
};

test.each(readdirSync("examples"))("the example %s runs as its README says", async (name) => {
  const running = await runExample(name);
  await TRIALS[name](running);
  expect(running.logs.filter(({ level }) => level !== "info")).toEqual([]);
});
