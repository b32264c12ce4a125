import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FakeModel } from "../../src/testing/fake-model.js";
import { FakeTelegram } from "../../src/testing/fake-telegram.js";
import { sendJson, serveOnLoopback } from "../../src/testing/http.js";
import { runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

const KEY = "the-right-key#1";

async function prepare(files) {
  const telegram = await FakeTelegram.start();
  const vendor = await serveOnLoopback(({ headers }, response) =>
    sendJson(response, headers.authorization === `Bearer ${KEY}` ? 200 : 401, { data: [{ id: "smart" }] }),
  );
  onTestFinished(() => Promise.all([telegram.close(), vendor.close()]));
  const cwd = scratchFolder(files);
  const flags = [
    "--model",
    "local/smart",
    "--base-url",
    vendor.url,
    "--channel",
    "telegram",
    "--api-root",
    telegram.url,
  ];
  const init = (more = [], env = {}) =>
    runCli(["init", ...flags, ...more], {
      cwd,
      env: { LOCAL_API_KEY: KEY, TELEGRAM_BOT_TOKEN: telegram.token, ...env },
    });
  return { cwd, init, telegram, read: (name) => readFileSync(join(cwd, name), "utf8") };
}

test("flags make a bot that the doctor passes, with its secrets only in a private .env", async () => {
  const { cwd, init, read, telegram } = await prepare({ "workspace/AGENTS.md": "Mine." });
  const run = await init(["--owner", "42"], { OPENAI_API_KEY: "unrelated" });
  expect(run).toMatchObject({ code: 0, stderr: "", stdout: expect.stringContaining("signs in as") });

  expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
  expect(read(".env")).not.toContain("unrelated");
  expect(read("natter.json5")).toContain('"telegram:42"');
  for (const secret of [KEY, telegram.token]) expect(run.stdout + read("natter.json5")).not.toContain(secret);
  expect(read("workspace/AGENTS.md")).toBe("Mine.");
  expect(await runCli(["doctor"], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("not refuse the key"),
  });
});

test("the kit's FakeModel passes both init and the doctor, and then answers", async () => {
  const model = await FakeModel.start();
  onTestFinished(() => model.close());
  const { cwd, init } = await prepare();
  const passed = { code: 0, stdout: expect.stringMatching(/ok +local answers/) };
  expect(await init(["--model", "local/fake", "--base-url", model.url, "--owner", "42"])).toMatchObject(passed);
  expect(await runCli(["doctor"], { cwd })).toMatchObject(passed);
  expect(await runCli(["agent", "--message", "Hi"], { cwd })).toMatchObject({ code: 0, stdout: "echo: Hi\n" });
});

test.each([
  [[], { LOCAL_API_KEY: "a-wrong-key" }, "refused the key"],
  [[], { TELEGRAM_BOT_TOKEN: "1:wrong" }, "problem    telegram"],
  [[], { TELEGRAM_BOT_TOKEN: "" }, "set TELEGRAM_BOT_TOKEN"],
  [["--owner", "@me"], {}, "not a name"],
  [["--owner", "alice"], {}, '"alice" is not an id on telegram'],
  [["--owner", "telegram:alice"], {}, '"alice" is not an id on telegram'],
  [["--owner", "۱۲۳"], {}, "a digit of another script"],
  [["--channel", "telegrm"], {}, 'Did you mean "telegram"?'],
])("with %j and %j it names the cause and writes nothing", async (flags, env, cause) => {
  const { cwd, init } = await prepare();
  const { code, stdout, stderr } = await init(flags, env);
  expect(stdout + stderr).toContain(cause);
  expect([code, readdirSync(cwd)]).toEqual([1, []]);
});

test("a .gitignore that was there is kept, with a word about the secrets", async () => {
  const { init, read } = await prepare({ ".gitignore": "node_modules\n" });
  expect((await init(["--no-check"])).stdout).toContain("see that it lists .env");
  expect(read(".gitignore")).toBe("node_modules\n");
});

test("--no-check contacts nothing", async () => {
  const { init, telegram } = await prepare();
  expect(await init(["--no-check"], { LOCAL_API_KEY: "a-wrong-key" })).toMatchObject({ code: 0 });
  expect(telegram.calls).toEqual([]);
});

test.each([".env", "natter.yaml"])("an existing %s stops it", async (name) => {
  const { cwd, init, read } = await prepare({ [name]: "# mine" });
  expect(await init()).toMatchObject({ code: 1, stderr: expect.stringContaining(`already has ${name}`) });
  expect([readdirSync(cwd), read(name)]).toEqual([[name], "# mine"]);
});

test("with no terminal and no --model, it asks for flags", async () => {
  expect(await runCli(["init"], { cwd: scratchFolder() })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--model"),
  });
});

test.each([
  ["discord", { DISCORD_BOT_TOKEN: "a.b.c" }],
  ["slack", { SLACK_BOT_TOKEN: "xoxb-1", SLACK_APP_TOKEN: "xapp-1" }],
])("on %s too, a name is refused as the owner", async (channel, env) => {
  const { cwd, init } = await prepare();
  const { code, stdout } = await init(["--channel", channel, "--owner", "alice", "--no-check"], env);
  expect(stdout).toContain(`"alice" is not an id on ${channel}`);
  expect([code, readdirSync(cwd)]).toEqual([1, []]);
});
