import { expect, test } from "vitest";
import { appendToTranscript } from "../../src/state/sessions/transcript.js";
import { BACKENDS, MEMBER, OTHER_MEMBER } from "../support/world.js";
import { commitTo, READER, startGateway, WRITER } from "./support.js";

const keyOf = (id) => `main:telegram:default:direct:${id}`;

test.each(BACKENDS)("on %s, sessions are listed by activity, in pages, and found by name or key", async (backend) => {
  const bot = await startGateway({ backend });
  for (const from of [1, MEMBER, OTHER_MEMBER, 1]) await bot.say("hi", { from });
  const reader = await bot.join({ token: READER });
  const list = async (params) => {
    const { sessions, next } = await reader.call("sessions.list", params);
    return [sessions.map(({ name }) => name), next];
  };

  expect(await list({ limit: 2 })).toEqual([["User1", "User3"], 2]);
  expect(await list({ limit: 2, from: 2 })).toEqual([["User2"], undefined]);
  expect(await list({ search: "TELEGRAM user2" })).toEqual([["User2"], undefined]);
  expect(await list({ search: "user", limit: 2 })).toEqual([["User3", "User2"], 2]);
  expect(await list({ search: "user", from: 2 })).toEqual([["User1"], undefined]);
  expect(await list({ search: "nobody" })).toEqual([[], undefined]);
});

test("a patch is checked as a typed directive is, and rows follow the model in effect", async () => {
  const bot = await startGateway();
  const client = await bot.join();
  const { key } = (await client.follow("main")).session;
  const patch = (overrides) => client.call("sessions.patch", { key, overrides });

  await expect(patch({ think: "xhigh", fast: "on" })).rejects.toThrow('"xhigh" is not supported for mock/smart');
  await expect(patch({ thnik: "low" })).rejects.toThrow('There is no setting "thnik"');
  const { session } = await patch({ think: "xhigh", model: "deep" });
  expect(session.overrides).toEqual({ think: "xhigh", model: "mock/deep" });
  expect(session).toMatchObject({
    effective: { think: "xhigh", fast: "off" },
    inherited: { think: { id: "medium" }, model: { id: "mock/smart" } },
    thinkingOptions: ["off", "low", "medium", "high", "xhigh"],
    thinkingDefault: "medium",
  });
  const { items } = await client.call("menu.list", { key });
  expect(items.find(({ name }) => name === "think").choices).toEqual([...session.thinkingOptions, "default"]);

  // It was made before the chat's first message, and must hold for that.
  await client.say("hi");
  expect(bot.lastRequest().body).toMatchObject({ model: "deep", reasoning_effort: "xhigh" });

  expect((await patch({ think: null, model: "mock/plain" })).session.thinkingDefault).toBe("off");
  expect((await client.call("models.list", {})).models).toMatchObject([
    {},
    { thinkingDefault: "off" },
    { alias: "deep" },
  ]);
  await expect(client.call("sessions.patch", { key: "nope", overrides: {} })).rejects.toThrow("no session nope");
});

test("a directive typed on another channel reaches the clients", async () => {
  const bot = await startGateway();
  const client = await bot.join({ token: READER });
  await bot.say("/think:high");
  await expect.poll(() => client.rows).toMatchObject([{ key: keyOf(1), overrides: { think: "high" } }]);
});

test("only an admin can store verbose, by patch or by typing", async () => {
  const bot = await startGateway();
  const writer = await bot.join({ token: WRITER });
  const { key } = (await writer.follow("main")).session;
  const overrides = { verbose: "on", think: "low" };

  await expect(writer.call("sessions.patch", { key, overrides })).rejects.toThrow("operator.admin");
  for (const typed of ["/think low /v on", "/new /verbose full"]) {
    expect((await writer.say(typed)).text).toContain("operator.admin");
  }
  expect((await writer.say("/verbose on hi")).markdown).toBe("echo: hi");
  await writer.call("sessions.patch", { key, overrides: { fast: "on" } });
  expect((await writer.call("sessions.get", { key })).overrides).toEqual({ fast: "on" });

  await (await bot.join()).call("sessions.patch", { key, overrides });
  await expect.poll(() => writer.rows.at(-1).overrides).toMatchObject(overrides);
});

test("only an admin can lift the approval of an owner's commands", async () => {
  const tokens = [{ name: "helper", token: WRITER, scopes: ["operator.read", "operator.write"] }];
  const bot = await startGateway({ config: { gateway: { auth: { tokens } } } });
  await bot.say("hi");
  const [helper, admin] = await Promise.all([bot.join({ token: WRITER }), bot.join()]);
  const patch = (client, overrides) => client.call("sessions.patch", { key: keyOf(1), overrides });

  await expect(patch(helper, { elevated: "full" })).rejects.toThrow("operator.admin");
  expect((await patch(helper, { think: "low" })).session.overrides).toEqual({ think: "low" });
  await patch(admin, { elevated: "off" });
  await expect(patch(helper, { elevated: null })).rejects.toThrow("operator.admin");
});

test("a reader does not learn the token from a transcript in which the owner pasted it", async () => {
  const bot = await startGateway();
  await bot.say(`why does ${bot.url}/#token=${bot.token} not open?`);
  const { entries } = await (await bot.join({ token: READER })).call("sessions.transcript", { key: keyOf(1) });
  expect(entries.map(({ text }) => text)).toEqual(Array(2).fill(expect.stringContaining("not open?")));
  expect(JSON.stringify(entries)).not.toContain(bot.token);
});

test("a writer whom commands.allowFrom leaves out cannot patch either", async () => {
  const bot = await startGateway({ config: { commands: { allowFrom: { telegram: [1] } } } });
  const writer = await bot.join({ token: WRITER });
  const { key } = (await writer.follow("main")).session;
  await expect(writer.call("sessions.patch", { key, overrides: { think: "low" } })).rejects.toThrow("not allowed");
});

test("a transcript leaves out what was withdrawn, wherever its pages are cut", async () => {
  const bot = await startGateway();
  await bot.say("first");
  const beat = [...Array(3).fill({ type: "user", text: "beat", note: "" }), { type: "withdrawn", count: 3 }];
  await commitTo(bot, [appendToTranscript(keyOf(1), [...beat, ...beat], 0)]);
  await bot.say("last");

  const client = await bot.join();
  const readAll = async (params, before) => {
    const { entries, next } = await client.call("sessions.transcript", { key: keyOf(1), before, ...params });
    return [...(next ? await readAll(params, next) : []), ...entries.map(({ text }) => text)];
  };
  for (const limit of [1, 2, 3, 5, 50]) {
    expect(await readAll({ limit })).toEqual(["first", "echo: first", "last", "echo: last"]);
  }
  expect(await readAll({ limit: 5, includeWithdrawn: true })).toHaveLength(12);
});

test("a transcript of long messages comes in shorter pages", async () => {
  const bot = await startGateway();
  await bot.say("first");
  const long = Array(12).fill({ type: "user", text: "a".repeat(200_000), note: "" });
  await commitTo(bot, [appendToTranscript(keyOf(1), long, 0)]);

  const client = await bot.join();
  const last = await client.call("sessions.transcript", { key: keyOf(1) });
  const first = await client.call("sessions.transcript", { key: keyOf(1), before: last.next });
  expect([first.entries.length, first.next, last.entries.length]).toEqual([4, undefined, 10]);
});

test.each(["reset", "Default", "unpin"])("a patch with %s clears a setting, as it does in a chat", async (word) => {
  const bot = await startGateway();
  await bot.say("/think high");
  const { session } = await (await bot.join()).call("sessions.patch", { key: keyOf(1), overrides: { think: word } });
  expect(session.overrides).toEqual({});
});
