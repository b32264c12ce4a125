// The configuration file, `natter init` and `natter doctor`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/app/setup/load.js";
import { CHANNEL_TYPES } from "../../src/cli/context.js";
import { runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { keysOf } from "./fakes/platform.mjs";
import { IDS, PLATFORMS, startFake, vendorEnv } from "./support.js";

const variablesOf = (id, settings) => {
  const { env } = CHANNEL_TYPES.find((type) => type.id === id);
  return Object.fromEntries(
    Object.entries(env).flatMap(([key, name]) => (settings[key] ? [[name, `${settings[key]}`]] : [])),
  );
};

const NAMES = {
  whatsapp: "Test Bot (+1 555-078-3881)",
  teams: "the app 00000000-0000-4000-8000-000000000001",
  googlechat: "bot@example.iam.gserviceaccount.com",
  github: "@help-desk",
};

test.each(IDS)("init sets up %s, and doctor then signs in with what it wrote", async (id) => {
  const fake = await startFake(id);
  const cwd = scratchFolder();
  const env = vendorEnv(fake);
  const settings = { ...fake.settings, privateKey: keysOf("the bot").privateKey };
  const flags = ["--model", "demo/echo", "--channel", id, "--api-root", fake.url];

  const init = await runCli(["init", ...flags], { cwd, env: { ...env, ...variablesOf(id, settings) } });
  expect(init).toMatchObject({ code: 0, stdout: expect.stringContaining(`/webhooks/${id}/default`) });
  expect(readFileSync(join(cwd, "natter.json5"), "utf8")).toContain("apiUrl");
  expect((await runCli(["doctor"], { cwd, env })).stdout).toContain(`${id}:default signs in as ${NAMES[id]}.`);
});

test.each([
  ["whatsapp", () => ({ accessToken: "wrong" })],
  ["teams", () => ({ appPassword: "wrong" })],
  ["googlechat", () => ({ credentials: { client_email: "a@b.c", private_key: keysOf("a stranger").privateKey } })],
  ["github", () => ({ privateKey: keysOf("a stranger").privateKey })],
])("the check of %s names the key that is wrong", async (id, wrong) => {
  const channel = PLATFORMS[id].create({ ...(await startFake(id)).settings, ...wrong() });
  const message = expect.stringMatching(new RegExp(`does not accept .*${Object.keys(wrong())[0]}`));
  await expect(channel.check(new AbortController().signal)).rejects.toMatchObject({ message, retryable: false });
});

test.each([
  ["whatsapp", "appSecret"],
  ["teams", "appId"],
  ["googlechat", "endpointUrl"],
  ["github", "webhookSecret"],
])("%s cannot be set up without %s, which verifies its webhooks", async (id, key) => {
  const { settings } = await startFake(id);
  expect(() => PLATFORMS[id].create({ ...settings, [key]: undefined })).toThrow(`channels.${id}.${key}`);
});

test("variables that are there for another program turn no channel on", async () => {
  const env = { GITHUB_WEBHOOK_SECRET: "for a hook", WHATSAPP_ACCESS_TOKEN: "for a tool" };
  expect((await loadConfig({ cwd: scratchFolder(), env, channelTypes: CHANNEL_TYPES })).channels).toEqual([]);
});

test("the adapters are optional peers, which a production install leaves out", () => {
  const { peerDependenciesMeta } = JSON.parse(readFileSync("package.json", "utf8"));
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  for (const name of ["whatsapp", "teams", "gchat", "github"].map((id) => `@chat-adapter/${id}`))
    expect([peerDependenciesMeta[name], packages[`node_modules/${name}`].dev]).toEqual([{ optional: true }, true]);
});
