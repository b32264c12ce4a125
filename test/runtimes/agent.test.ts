import { expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { spawnIn } from "../support/cli.js";
import { never } from "../support/scratch.js";
import { BACKENDS, createWorld } from "../support/world.js";
import { CODEX, standIn } from "./support.js";

const agent = (world, ...args) => spawnIn(world, ["agent", ...args]).ended;
const asked = ({ model }) => model.requests.at(-1).body;

test("prints the answer as the model wrote it, and reads no directive or command in the message", async () => {
  const world = await createWorld();
  expect(await agent(world, "--message", "/new /think high **hi**")).toEqual({
    code: 0,
    stdout: "echo: /new /think high **hi**\n",
    stderr: "",
  });
  expect(asked(world).reasoning_effort).toBe("medium");
  expect(world.telegram.calls).toEqual([]);
});

test.each(BACKENDS)("on %s, a session id carries the history on, and flags hold for one run", async (backend) => {
  const world = await createWorld({ backend });
  const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 };
  world.model.script.push({ text: "first" }, { text: "second", usage });

  await agent(world, "--message", "one", "--session-id", "job:1", "--model", "deep", "--thinking", "xhigh");
  expect(asked(world)).toMatchObject({ model: "deep", reasoning_effort: "xhigh" });

  const { stdout } = await agent(world, "--message", "two", "--session-id", "job:1", "--json");
  expect(asked(world)).toMatchObject({ model: "smart", reasoning_effort: "medium", messages: { length: 4 } });
  expect(JSON.parse(stdout)).toEqual({
    ok: true,
    text: "second",
    model: "mock/smart",
    sessionId: "job:1",
    usage: { input: 1000, output: 100, cacheRead: 0, cacheWrite: 0, total: 1100 },
    costUsd: 0.0045,
  });

  await agent(world, "--message", "three", "--model", "mock/unlisted");
  expect(asked(world)).toMatchObject({ model: "unlisted", messages: { length: 2 } });
});

test.each([
  [["--thinking", "xhigh"], '"xhigh" is not supported for mock/smart. Use one of: off, minimal, low, medium, high.'],
  [["--thinking", "lots"], 'Unrecognized thinking level "lots"'],
  [["--model", "mokc/smart"], 'there is no provider "mokc". Did you mean "mock"?'],
  [["--message", " "], "--message is empty."],
])("refuses %j before calling the model", async (flags, complaint) => {
  const world = await createWorld();
  const { code, stdout, stderr } = await agent(world, "--message", "hi", "--json", ...flags);
  expect([code, world.model.requests]).toEqual([1, []]);
  expect(stderr).toContain(complaint);
  expect(JSON.parse(stdout)).toEqual({ ok: false, error: expect.stringContaining(complaint) });
});

test("a failed turn exits with 1, even after an earlier answer in that session", async () => {
  const world = await createWorld();
  const flags = ["--message", "hi", "--session-id", "s"];
  world.model.script.push({ text: "fine" }, { error: { status: 401 } }, { text: "" });
  await agent(world, ...flags);

  expect(await agent(world, ...flags)).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(en.failure.bad_credentials),
  });
  const { code, stdout } = await agent(world, ...flags, "--json");
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { ok: false, error: en.failure.empty }]);
});

test("a run that a signal ends exits with 1", async () => {
  const world = await createWorld();
  world.model.script.push({ after: never() });
  const run = spawnIn(world, ["agent", "--message", "hi", "--json"]);
  await expect.poll(() => world.model.requests).toHaveLength(1);
  const { code, stdout } = await run.signal("SIGTERM");
  expect([code, JSON.parse(stdout).error]).toEqual([1, "Stopped before the turn ended."]);
});

test("counts as an owner, so it can use a program", async () => {
  const program = standIn(CODEX);
  const world = await createWorld({ config: program.config });
  const run = await spawnIn(world, ["agent", "--message", "hi", "--thinking", "ultra"], { env: program.env }).ended;
  expect(run).toMatchObject({ code: 0, stdout: "echo: hi\n" });
  expect(program.lastRun().turn.effort).toBe("ultra");
});
