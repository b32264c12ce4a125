import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import { spawnGateway } from "../gateway/support.js";
import { latch, never } from "../support/scratch.js";
import { createWorld } from "../support/world.js";

const text = (text) => ({ type: "text", text });
const exec = (command) => ({ calls: [{ name: "exec", input: { command } }] });

/** The SDK's own client, on the built program. */
async function openEditor(world, { sessionId } = {}) {
  const file = join(world.folder, "config.json");
  writeFileSync(file, JSON.stringify(world.config));
  const program = ["--import", resolve("test/support/loopback-only.mjs"), resolve("dist/src/cli/main.js")];
  const child = spawn(process.execPath, [...program, "acp", "--config", file, "--state-dir", world.stateDir], {
    cwd: world.folder,
    env: { HOME: world.folder, PATH: process.env.PATH },
  });
  const ended = once(child, "close");
  onTestFinished(() => child.kill("SIGKILL") && ended);

  const editor = { updates: [], asked: [], stdout: "", permit: never };
  child.stdout.on("data", (bytes) => (editor.stdout += bytes));
  const { agent } = client()
    .onNotification("session/update", ({ params }) => void editor.updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      editor.asked.push(params);
      return { outcome: await editor.permit(params) };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));

  const { agentInfo } = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });
  expect(agentInfo).toMatchObject({ name: "natter", version: expect.any(String) });
  const where = { cwd: world.folder, mcpServers: [], sessionId };
  const session = { sessionId, ...(await agent.request(sessionId ? "session/load" : "session/new", where)) };
  const request = (method, params, options) =>
    agent.request(method, { sessionId: session.sessionId, ...params }, options);
  const of = (kind) => editor.updates.filter(({ sessionUpdate }) => sessionUpdate === kind);

  return Object.assign(editor, session, {
    request,
    of,
    said: (kind = "agent_message_chunk") => of(kind).map(({ content }) => content.text),
    prompt: async (...prompt) => (await request("session/prompt", { prompt })).stopReason,
    cancel: () => agent.notify("session/cancel", { sessionId: session.sessionId }),
    leave: () => child.stdin.end() && ended.then(([code]) => code),
  });
}

const choosing = (kind) => (asked) => ({
  outcome: "selected",
  optionId: asked.options.find((option) => option.kind === kind).optionId,
});

test("a prompt streams its thought and answer once each, and a later process loads the session", async () => {
  const world = await createWorld();
  const [thought, begun] = [latch(), latch()];
  world.model.script.push({ reasoning: "Hm.\nYes.", text: [thought, "One ", begun, "two."] });
  const editor = await openEditor(world);

  const ending = editor.prompt(text("count"));
  await expect.poll(() => editor.said("agent_thought_chunk")).toEqual(["Hm.\nYes."]);
  thought.open();
  await expect.poll(() => editor.said()).toEqual(["One"]);
  begun.open();
  expect(await ending).toBe("end_turn");
  expect([editor.said(), editor.said("agent_thought_chunk")]).toEqual([["One", " two."], ["Hm.\nYes."]]);
  expect(editor.of("available_commands_update")[0].availableCommands).toContainEqual(
    expect.objectContaining({ name: "think", input: { hint: expect.stringContaining("high") } }),
  );

  expect(await editor.leave()).toBe(0);
  for (const line of editor.stdout.trimEnd().split("\n")) expect(JSON.parse(line).jsonrpc).toBe("2.0");

  const later = await openEditor(world, { sessionId: editor.sessionId });
  await expect.poll(() => [later.said("user_message_chunk"), later.said()]).toEqual([["count"], ["One two."]]);
  await expect(later.request("session/load", { sessionId: "unknown", cwd: "/", mcpServers: [] })).rejects.toThrow(
    "not found",
  );
});

test("the thinking level and the model are options, with the profile's own ids and labels", async () => {
  const world = await createWorld();
  const switched = { id: "switched", reasoning: true, compat: { thinkingFormat: "zai" } };
  world.config.models.providers.mock.models.push(switched);
  const editor = await openEditor(world);
  const thinking = ({ configOptions }) => configOptions.find(({ category }) => category === "thought_level");
  const set = (configId, value) => editor.request("session/set_config_option", { configId, value });

  expect(thinking(await set("think", "high")).currentValue).toBe("high");
  await editor.prompt(text("hi"));
  expect(world.model.requests[0].body.reasoning_effort).toBe("high");
  await expect(set("think", "xhigh")).rejects.toThrow(/xhigh/);
  await expect(set("elevated", "full")).rejects.toThrow(/no option/);

  await editor.prompt(text("/think low"));
  await expect.poll(() => thinking(editor.of("config_option_update").at(-1)).currentValue).toBe("low");
  expect(thinking(await set("model", "mock/switched")).options).toEqual([
    { value: "off", name: "off" },
    { value: "low", name: "on" },
  ]);
});

test("on a running bot, cancel stops the model, and images and resources reach it as they are", async () => {
  const world = await createWorld();
  world.config.models.providers.mock.models[0].input = ["text", "image"];
  await spawnGateway(world);
  const editor = await openEditor(world);

  world.model.script.push({ after: never() });
  const ending = editor.prompt(text("slow"));
  await expect.poll(() => world.model.requests.length).toBe(1);
  await editor.cancel();
  expect(await ending).toBe("cancelled");
  await expect.poll(() => world.model.requests[0].wasAborted).toBe(true);

  const create = { width: 2, height: 2, channels: 3, background: "red" };
  const data = (await sharp({ create }).png().toBuffer()).toString("base64");
  const resource = { uri: "file:///notes.md", text: "/think high is a directive" };
  await editor.prompt(text("look"), { type: "image", mimeType: "image/png", data }, { type: "resource", resource });
  const sent = JSON.stringify(world.model.requests[1].body.messages.at(-1));
  expect(sent).toContain("data:image/");
  expect(sent).toContain(resource.text);

  // The cancel comes while the image is still being stored.
  world.model.script.push({ after: never() });
  const overtaken = editor.prompt(text("never mind"), { type: "image", mimeType: "image/png", data });
  await editor.cancel();
  expect(await overtaken).toBe("cancelled");
});

test("an approval is a permission request, and the command runs only on a yes", async () => {
  const world = await createWorld();
  const editor = await openEditor(world);
  const ran = (name) => existsSync(join(world.workspace, name));

  editor.permit = choosing("allow_once");
  world.model.script.push(exec("touch yes && echo made"), { text: "Done." });
  expect(await editor.prompt(text("go"))).toBe("end_turn");
  expect(editor.asked[0].toolCall.title).toBe("touch yes && echo made");
  expect(editor.said().join("")).toMatch(/Done\.$/);
  expect(editor.of("tool_call_update").at(-1)).toMatchObject({
    toolCallId: editor.of("tool_call").at(-1).toolCallId,
    status: "completed",
    content: [{ content: { text: expect.stringContaining("made") } }],
  });

  editor.permit = choosing("reject_once");
  world.model.script.push(exec("touch no"));
  expect(await editor.prompt(text("again"))).toBe("end_turn");

  editor.permit = never;
  world.model.script.push(exec("touch stopped"));
  const ending = editor.prompt(text("once more"));
  await expect.poll(() => editor.asked.length).toBe(3);
  await editor.cancel();
  expect(await ending).toBe("cancelled");

  expect(await editor.prompt(text("still here?"))).toBe("end_turn");
  expect(editor.said().at(-1)).toContain("echo: still here?");
  expect([ran("yes"), ran("no"), ran("stopped")]).toEqual([true, false, false]);
});

test("a withdrawn prompt stops the model, and so does an editor that leaves", async () => {
  const world = await createWorld();
  await spawnGateway(world);
  const editor = await openEditor(world);
  world.model.script.push({ after: never() }, { after: never() });

  const withdrawing = new AbortController();
  const ending = editor.request(
    "session/prompt",
    { prompt: [text("slow")] },
    { cancellationSignal: withdrawing.signal },
  );
  await expect.poll(() => world.model.requests.length).toBe(1);
  withdrawing.abort();
  expect(await ending).toEqual({ stopReason: "cancelled" });

  editor.prompt(text("slow again")).catch(() => {});
  await expect.poll(() => world.model.requests.length).toBe(2);
  expect(await editor.leave()).toBe(0);
  await expect.poll(() => world.model.requests.map(({ wasAborted }) => wasAborted)).toEqual([true, true]);
});

test("loading replays a long session whole, and a session too many is refused and not left mute", async () => {
  const world = await createWorld();
  const editor = await openEditor(world);
  const said = Array.from({ length: 110 }, (_, i) => `/think ${i % 2 ? "low" : "high"}`);
  for (const line of said) await editor.prompt(text(line));
  const where = { cwd: "/", mcpServers: [] };
  await editor.request("session/load", where);
  await expect.poll(() => editor.said("user_message_chunk")).toEqual(said);

  for (let open = 1; open < 64; open += 1) await editor.request("session/new", where);
  await expect(editor.request("session/new", where)).rejects.toThrow("64");
});

test("files reach the editor as a picture and as resources, before the answer that follows them", async () => {
  const png = await sharp({ create: { width: 8, height: 8, channels: 3, background: "teal" } })
    .png()
    .toBuffer();
  const world = await createWorld({ files: { "a.png": png, "b.csv": "é,1\n", "c.zip": "PK" } });
  const editor = await openEditor(world);
  const calls = ["a.png", "b.csv", "c.zip"].map((path) => ({ name: "send_file", input: { path } }));
  world.model.script.push({ calls }, { text: "Done." });

  expect(await editor.prompt(text("send them"))).toBe("end_turn");
  await expect
    .poll(() => editor.of("agent_message_chunk").map(({ content }) => content))
    .toMatchObject([
      { type: "image", mimeType: "image/png", data: png.toString("base64") },
      { type: "resource", resource: { uri: expect.stringMatching(/b\.csv$/), mimeType: "text/csv", text: "é,1\n" } },
      { type: "resource", resource: { mimeType: "application/zip", blob: btoa("PK") } },
      text("Done."),
    ]);
});

test("the stop reason says that an answer was cut at its limit, or refused", async () => {
  const world = await createWorld();
  world.model.script.push({ text: "One, tw", finish: "length" }, { finish: "content_filter" });
  const editor = await openEditor(world);
  for (const reason of ["max_tokens", "refusal", "end_turn"]) expect(await editor.prompt(text("count"))).toBe(reason);
});
