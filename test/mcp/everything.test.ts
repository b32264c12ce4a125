import { fork } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { call, resultsIn, toolsIn, use } from "../agents/support.js";
import { startBot } from "../support/bot.js";
import { MEMBER } from "../support/world.js";
import { EVERYTHING, GUARD, untilListed } from "./support.js";

async function serveHttp(wantedPort = 0) {
  const execArgv = ["--import", GUARD, "--import", new URL("listen-on-loopback.mjs", import.meta.url).href];
  const child = fork(EVERYTHING, ["streamableHttp"], { execArgv, env: { PORT: String(wantedPort) }, stdio: "ignore" });
  const exited = once(child, "exit");
  const stop = () => {
    child.kill("SIGKILL");
    return exited;
  };
  onTestFinished(stop);
  const [port] = await once(child, "message");
  return { port, stop, url: `http://127.0.0.1:${port}/mcp` };
}

async function startWith(settings) {
  const models = { providers: { mock: { models: [{ id: "smart", input: ["text", "image"] }] } } };
  const chat = await startBot({ config: { models, mcp: { servers: { all: settings } } } });
  await untilListed(chat);
  return chat;
}

test.each([
  ["stdio", async () => ({ command: process.execPath, args: ["--import", GUARD, EVERYTHING, "stdio"] })],
  ["HTTP", async () => ({ url: (await serveHttp()).url })],
])("the reference server's tools work over %s", async (_, settings) => {
  const chat = await startWith(await settings());

  expect(await use(chat, "all__echo", { message: "سلام 你好" })).toBe("Echo: سلام 你好");
  expect(await use(chat, "all__get-sum", { a: 2, b: 40 })).toContain("is 42");
  expect(await use(chat, "all__get-sum", { a: "two" })).toMatch(/^Error: .*expected number/s);
  const sum = chat.lastRequest().body.tools.find((tool) => tool.function.name === "all__get-sum");
  expect(sum.function.parameters).toMatchObject({
    properties: { a: { type: "number", description: "First number" } },
    required: ["a", "b"],
  });

  expect(await use(chat, "all__get-tiny-image")).toContain("[Image 1]");
  expect(JSON.stringify(chat.lastRequest().body.messages.at(-1))).toContain("data:image/png;base64,");

  const [path] = /inbox\/image-\w+\.png/.exec(JSON.stringify(chat.lastRequest().body));
  expect(await use(chat, "send_file", { path })).toBe(`Sent ${path}.`);
  expect(chat.telegram.messages.flatMap(({ files = [] }) => files)).toMatchObject([{ kind: "image" }]);

  const long = "all__trigger-long-running-operation";
  expect(await use(chat, long, { duration: 0.2, steps: 2 })).toContain("completed");

  const asked = chat.model.requests.length;
  chat.model.script.push(call(long, { duration: 600, steps: 1 }));
  await chat.send("go");
  await chat.untilModelIsAsked(asked + 1);
  expect(await chat.say("meanwhile", { from: MEMBER })).toEqual(["echo: meanwhile"]);
  expect(toolsIn(chat.lastRequest()).join()).not.toContain("all__");
  expect(await chat.say("/stop")).toEqual(["Stopped."]);
  expect(await use(chat, "all__echo", { message: "still here" })).toBe("Echo: still here");
});

test("an HTTP server is used again after its restart, and keeps its place in the prompt while it is down", async () => {
  const first = await serveHttp();
  const chat = await startWith({ url: first.url });
  await first.stop();
  const second = await serveHttp(first.port);
  expect(await use(chat, "all__echo", { message: "one" })).toBe("Echo: one");

  await second.stop();
  expect(await use(chat, "all__echo", { message: "two" })).toMatch(/^Error: /);
  expect(toolsIn(chat.lastRequest())).toEqual(toolsIn(chat.model.requests[0]));

  await serveHttp(first.port);
  await use(chat, "all__echo", { message: "three" });
  expect(resultsIn(chat.lastRequest()).at(-1)).toBe("Echo: three");
});

test("a form that needs a person is declined, and only a server with acceptsDefaults is told that it may send one", async () => {
  const server = { command: process.execPath, args: ["--import", GUARD, EVERYTHING, "stdio"] };
  const tool = "all__trigger-elicitation-request";
  expect(await use(await startWith(server), tool, {})).toMatch(/^There is no tool/);
  expect(await use(await startWith({ ...server, acceptsDefaults: true }), tool, {})).toContain("declined");
});
