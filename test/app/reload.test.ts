import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readWhereabouts } from "../../src/server/gateway-files.js";
import { SERVER_ID } from "../../src/testing/discord-chats.js";
import { start as startDiscord } from "../channels/discord-platform.js";
import { join as connect, openSocket } from "../gateway/support.js";
import { runCli, spawnCli } from "../support/cli.js";
import { latch, writeFiles } from "../support/scratch.js";
import { BACKENDS, createWorld, MEMBER, merge, OTHER_MEMBER, OWNER, STRANGER } from "../support/world.js";
import { call, offered, results } from "../tools/support.js";

const RELOADED = "Reloaded the configuration.";
const ARGS = ["--state-dir", "state"];
const allowing = (...allowFrom) => ({ channels: { telegram: { allowFrom } } });

/** A world whose folder holds `natter.json`. `save` replaces that by a rename, as editors do. */
async function editableWorld(options) {
  const world = await createWorld(options);
  const file = join(world.folder, "natter.json");
  const bots = [];
  const textWith = (overlay) => JSON.stringify(merge(world.config, overlay));
  function saveText(text) {
    writeFileSync(`${file}.new`, text);
    renameSync(`${file}.new`, file);
  }
  const reloadsOf = (bot) => bot.logged("info").filter((line) => line === RELOADED).length;

  async function untilReloaded(change) {
    const before = bots.map(reloadsOf);
    change();
    await expect.poll(() => bots.map(reloadsOf)).toEqual(before.map((count) => count + 1));
  }
  saveText(textWith({}));
  world.model.respond = () => ({ text: "Hello." });

  return {
    ...world,
    file,
    textWith,
    saveText,
    untilReloaded,
    save: (overlay) => untilReloaded(() => saveText(textWith(overlay))),
    cli: (...args) => runCli([...args, ...ARGS], { cwd: world.folder }),
    async start(...flags) {
      const bot = spawnCli(["start", ...ARGS, ...flags], { cwd: world.folder, env: { PATH: process.env.PATH } });
      bots.push(bot);
      await expect.poll(() => bot.stderr).toMatch(/Connected\.|Ready for turns/);
      return bot;
    },
    async ask(person, text = "Hi") {
      const before = world.shown(person).length;
      world.telegram.say(person, text);
      await expect.poll(() => world.shown(person).length).toBeGreaterThan(before);
      return world.shown(person).at(-1);
    },
  };
}

test.each(BACKENDS)("on %s, an edit changes access, agents, models and budgets in each process", async (backend) => {
  const world = await editableWorld({ backend });
  const roles = backend === "redis" ? ["channels", "worker"] : ["all"];
  const bots = await Promise.all(roles.map((role) => world.start("--role", role)));

  await world.save({
    ...allowing(STRANGER, OTHER_MEMBER),
    agents: { list: [{ id: "main" }, { id: "desk", model: "mock/plain", workspace: "desk" }] },
    bindings: [{ agentId: "desk", match: { channel: "telegram", peer: { kind: "direct", id: STRANGER } } }],
    budgets: { people: { [`telegram:${OTHER_MEMBER}`]: { daily: { tokens: 0 } } } },
  });
  world.telegram.say(MEMBER, "Hi");
  expect(await world.ask(STRANGER)).toBe("Hello.");
  expect(await world.ask(OTHER_MEMBER)).toMatch(/budget/);

  expect(world.model.requests.map(({ body }) => body.model)).toEqual(["plain"]);
  expect(world.shown(MEMBER)).toEqual([]);
  expect(existsSync(join(world.folder, "desk"))).toBe(true);
  expect(bots.flatMap((bot) => bot.logged("warn")).join()).not.toMatch(/restart/);
});

test("a hook and a heartbeat start with an edit, and a plugin is set up only once", async () => {
  const world = await editableWorld({ config: { plugins: ["./plugin.mjs"] } });
  writeFiles(world.folder, {
    "plugin.mjs": `let setups = 0;
      export default { name: "Counter", setup(api) {
        setups += 1;
        api.addCommand({ name: "setups", description: "Count", run: () => "Set up " + setups });
      } };`,
  });
  await world.start();

  const token = "the-token-of-the-hook";
  await world.save({
    hooks: { alerts: { token, to: `telegram:${MEMBER}` } },
    agents: { defaults: { heartbeat: { every: "1s", target: "none" } } },
  });
  const headers = { authorization: `Bearer ${token}` };
  const { url } = readWhereabouts(world.stateDir);
  expect((await fetch(`${url}/hooks/alerts`, { method: "POST", headers, body: "Disk full" })).status).toBe(202);
  await expect.poll(async () => (await world.cli("heartbeat", "last")).stdout).toMatch(/^ +\d{4}-/m);
  expect(await world.ask(OWNER, "/setups")).toBe("Set up 1");
});

test("a faulty, empty or missing file changes nothing, and is reported", async () => {
  const world = await editableWorld();
  const bot = await world.start();
  const faults = [
    [() => world.saveText(world.textWith({ ...allowing(), mesages: {} })), /mesages: unknown key/],
    [() => world.saveText(""), /holds no settings/],
    [() => rmSync(world.file), /There is no file/],
    [() => world.saveText(world.textWith({ agents: { defaults: { workspace: "natter.json/x" } } })), /the workspace/],
  ];
  for (const [spoil, cause] of faults) {
    spoil();
    await expect.poll(() => bot.logged("error").at(-1)).toMatch(cause);
    expect(await world.ask(MEMBER)).toBe("Hello.");
  }
  expect(bot.logged("error")).toHaveLength(faults.length);
  expect((await world.cli("status")).stdout).toMatch(/refused the latest edit.*the workspace/);

  await world.save({});
  expect((await world.cli("status")).stdout).not.toMatch(/refused/);
});

test("what takes a restart is named by the log, status and doctor, while the rest of the edit holds", async () => {
  const world = await editableWorld({ config: { budgets: { sender: { daily: { tokens: 0 } } } } });
  const bot = await world.start();
  await world.save({
    budgets: undefined,
    gateway: { allowedOrigins: ["http://localhost:1"] },
    channels: { telegram: { allowFrom: [STRANGER], linkPreview: true } },
  });

  const due = "A restart is due, for the changes to gateway.allowedOrigins, channels.telegram, budgets.";
  await expect.poll(() => bot.logged("warn")).toContain(due);
  expect((await world.cli("status")).stdout).toContain(due);
  expect((await world.cli("doctor")).stdout).toContain(due);
  expect(await world.ask(STRANGER)).toMatch(/budget/);

  await bot.signal("SIGTERM");
  expect((await world.cli("status")).stdout).not.toMatch(/restart/);
});

test("a file behind links, as Kubernetes mounts it, and a changed .env are followed", async () => {
  const world = await editableWorld();
  const at = (name) => join(world.folder, name);
  function mount(version, overlay) {
    writeFiles(at(version), { "natter.json": world.textWith(overlay) });
    symlinkSync(version, at("..data_tmp"));
    renameSync(at("..data_tmp"), at("..data"));
  }
  mount("..1", {});
  rmSync(world.file);
  symlinkSync("..data/natter.json", world.file);
  const bot = await world.start();

  await world.untilReloaded(() => mount("..2", allowing(STRANGER)));
  expect(await world.ask(STRANGER)).toBe("Hello.");
  await world.untilReloaded(() => writeFileSync(at(".env"), "NATTER_MODEL=mock/plain\nNO_PROXY=localhost\n"));
  await expect.poll(() => bot.logged("warn")).toContain("A restart is due, for the changes to NO_PROXY.");
  await world.ask(STRANGER);
  expect(world.model.requests.map(({ body }) => body.model)).toEqual(["smart", "plain"]);
});

test("a running turn keeps its rights, and the messages that wait behind it lose theirs", async () => {
  const world = await editableWorld({ files: { "MEMORY.md": "The owner's secret" } });
  await world.start();
  const answer = latch();
  world.model.script.push({ text: "First.", after: answer }, { text: "First.", after: answer });
  for (const person of [OWNER, MEMBER]) world.telegram.say(person, "one");
  await expect.poll(() => world.model.requests).toHaveLength(2);
  for (const person of [OWNER, MEMBER]) world.telegram.say(person, "two");
  await expect.poll(() => world.telegram.unconfirmedCount).toBe(0);

  await world.save({ ...allowing(OWNER), commands: { ownerAllowFrom: [] } });
  answer.open();
  await expect.poll(() => world.shown(OWNER)).toEqual(["First.", "Hello."]);
  const prompts = world.model.requests.map(({ body }) => body.messages[0].content.includes("The owner's secret"));
  expect(prompts.slice(0, 2)).toContain(true);
  expect(prompts.at(-1)).toBe(false);
  expect(offered(world)).not.toContain("exec");

  await world.save({});
  await world.ask(MEMBER, "three");
  expect(world.shown(MEMBER)).toEqual(["First.", "Hello."]);
  expect(JSON.stringify(world.model.requests.at(-1).body.messages)).not.toMatch(/\btwo\b/);
});

/** A running bot on a Discord server, whose settings are `server`. */
async function onDiscord(server) {
  const [world, discord] = await Promise.all([editableWorld(), startDiscord()]);
  onTestFinished(() => discord.close());
  const settings = { ...discord.settings, pacing: false, streaming: { mode: "off" } };
  const configWith = (entry) => ({
    channels: { telegram: undefined, discord: { ...settings, groups: { [SERVER_ID]: entry } } },
    commands: undefined,
  });
  world.saveText(world.textWith(configWith(server)));
  await world.start();
  return {
    ...discord,
    world,
    edit: (entry) => world.save(configWith(entry)),
    ask: (who, text) => discord.say(who, text, { inGroup: true, mention: true }),
    answers: () => discord.shown("group").map(({ text }) => text),
  };
}

test("a waiting message stays if its sender has the role that an edit names in place of another", async () => {
  const [everybody, staff] = ["800000000000000076", "800000000000000077"];
  const { world, fake, ids, edit, ask, answers } = await onDiscord({ allowFrom: [`role:${everybody}`] });
  fake.roles.set(ids.guest, [everybody]).set(ids.member, [everybody, staff]);
  const answer = latch();
  world.model.script.push({ text: "First.", after: answer });
  ask("member", "one");
  await expect.poll(() => world.model.requests).toHaveLength(1);
  ask("guest", "dropped");
  ask("member", "kept");

  await edit({ allowFrom: [`role:${staff}`] });
  answer.open();
  await expect.poll(answers).toEqual(["First.", "Hello."]);
  const history = JSON.stringify(world.model.requests.at(-1).body.messages.slice(1));
  expect(history.match(/\b(kept|dropped)\b/g)).toEqual(["kept"]);
});

test("a session's row shows the model that its server has now", async () => {
  const { world, edit, ask, answers } = await onDiscord({ model: "mock/plain" });
  ask("guest", "hello");
  await expect.poll(answers).toEqual(["Hello."]);
  const admin = await connect(readWhereabouts(world.stateDir));
  const models = async () => (await admin.call("sessions.list", {})).sessions.map(({ effective }) => effective.model);

  expect(await models()).toEqual(["mock/plain"]);
  await edit({ model: "mock/deep" });
  expect(await models()).toEqual(["mock/deep"]);
});

test("an edit revokes a gateway token or a scope, on open sockets too, and leaves the others connected", async () => {
  const tokenOf = (name) => `the-token-of-${name}`;
  const holder = (name, ...scopes) => ({ name, token: tokenOf(name), scopes: ["operator.read", ...scopes] });
  const auth = (own, ...tokens) => ({ gateway: { auth: { token: tokenOf(own), tokens } } });
  const world = await editableWorld();
  world.saveText(world.textWith(auth("old", holder("gone"), holder("demoted", "operator.admin"), holder("same"))));
  const bot = await world.start();
  await expect.poll(() => bot.stderr).toContain("The gateway is at");
  const { url } = readWhereabouts(world.stateDir);
  const as = (name) => ({ url, token: tokenOf(name) });
  const [same, ...changed] = await Promise.all(["same", "old", "gone", "demoted"].map((name) => openSocket(as(name))));

  await world.save(auth("new", holder("demoted"), holder("same"), holder("added")));
  expect(await Promise.all(changed.map(({ closed }) => closed))).toEqual([1008, 1008, 1008]);
  expect(same.readyState).toBe(same.OPEN);
  for (const name of ["old", "gone"]) await expect(connect(as(name))).rejects.toThrow("missing or wrong");
  for (const name of ["demoted", "added"]) expect((await connect(as(name))).hello.scopes).toEqual(["operator.read"]);
  expect(readWhereabouts(world.stateDir).token).toBe(tokenOf("new"));
  expect(bot.logged("warn").join()).not.toMatch(/restart/);
});

test("a parked call of an owner's tool does not run once its sender is no owner", async () => {
  const world = await editableWorld({ config: { plugins: ["./plugin.mjs"] } });
  writeFiles(world.folder, {
    "plugin.mjs": `import { z } from "${new URL("../../node_modules/zod/index.js", import.meta.url)}";
      const pay = { name: "pay", description: "Pay", input: z.object({}), run: () => "Paid." };
      const rules = { ownerOnly: true, approver: "sender" };
      export default { name: "Till", setup: (api) => api.addTool({ ...pay, ...rules }) };`,
  });
  await world.start();
  async function payAfter(edit) {
    world.model.script.push(call("pay"));
    const [approve] = /\/approve \w+/.exec(await world.ask(OWNER, "go"));
    await world.save(edit);
    world.telegram.say(OWNER, approve);
    await expect.poll(() => world.shown(OWNER).at(-1)).toBe("Hello.");
    return results(world).at(-1);
  }

  expect(await payAfter(allowing())).toBe("Paid.");
  expect(await payAfter({ ...allowing(OWNER), commands: { ownerAllowFrom: [] } })).toMatch(/no tool/i);
});

test("in a workspace that holds the settings, no file tool reaches them and no command makes any", async () => {
  const world = await editableWorld({ config: { agents: { defaults: { workspace: "." } } } });
  const at = (name) => join(world.folder, name);
  mkdirSync(at("conf"));
  renameSync(world.file, at("conf/real.txt"));
  symlinkSync("conf/real.txt", world.file);
  linkSync(at("conf/real.txt"), at("hard.txt"));
  symlinkSync("conf/later", at(".env"));
  await world.start();

  const attempts = [
    call("read", { path: "natter.json" }),
    call("read", { path: "hard.txt" }),
    call("send_file", { path: "conf/real.txt" }),
    call("write", { path: "natter.json", content: "{}" }),
    ...[".env", "conf/later", "natter.yaml", "natter.json5/x"].map((path) => call("write", { path, content: "A=1" })),
  ];
  const command = `for f in .env natter.yaml natter.json conf/later; do rm -f $f; echo A=1 > $f; done 2> /dev/null
    mv conf moved 2> /dev/null; cat natter.json; echo made > out/b; cat out/*`;
  world.model.script.push(...attempts, call("write", { path: "out/a", content: "kept\n" }), call("run", { command }));
  world.telegram.say(OWNER, "go");
  await expect.poll(() => world.shown().at(-1)).toBe("Hello.");

  const answers = results(world);
  expect(answers.slice(0, attempts.length)).toEqual(attempts.map(() => expect.stringMatching(/the bot's settings/)));
  expect(answers.at(-1)).toMatch(/^(cat: .*\n)?kept\nmade\n$/);
  expect(readFileSync(world.file, "utf8")).toBe(world.textWith({}));
  expect([".env", "natter.yaml", "natter.json5", "moved"].map(at).filter(existsSync)).toEqual([]);
});
