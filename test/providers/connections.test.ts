// What an SDK's HTTP client would do for the OpenAI-style wires, which have none.
import { once } from "node:events";
import { createServer } from "node:net";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { httpRequest, MAX_BODY_LENGTH, readBody } from "../../src/base/http-request.js";
import { serveOnLoopback } from "../../src/testing/http.js";
import { ADAPTERS, ask, modelFrom, startStrict, vendorsAt } from "../support/vendors.js";

const ANSWER = `data: ${JSON.stringify({ choices: [{ delta: { content: "Héllo" } }] })}\n\ndata: [DONE]\n\n`;

async function serve(handle, suffix = "/v1") {
  const { url, close } = await serveOnLoopback(handle);
  onTestFinished(close);
  const model = modelFrom("lab/m", {
    models: { providers: { lab: { baseUrl: url + suffix, models: [{ id: "m" }] } } },
  });
  return { url, call: () => ask(model) };
}

test("a baseUrl keeps its query, and a request has the headers that gateways look for", async () => {
  const requests = [];
  const { call } = await serve((request, response) => {
    requests.push(request);
    response.end(ANSWER);
  }, "/openai/deployments/m/?api-version=2024-10-21");
  await call();
  expect(requests.at(-1)).toMatchObject({
    url: "/openai/deployments/m/chat/completions?api-version=2024-10-21",
    headers: { accept: "application/json", "user-agent": "natter", "content-length": expect.any(String) },
  });
});

test.each(ADAPTERS.filter(([name]) => name !== "Bedrock"))(
  "%s sends the login in a baseUrl",
  async (_, ref, params) => {
    const strict = await startStrict();
    const model = modelFrom(ref, vendorsAt(strict.url.replace("://", "://ann:p%40ss@")));
    await ask(model, { params });
    expect(strict.requests[0].headers.authorization).toBe(`Basic ${btoa("ann:p@ss")}`);
    expect(model.endpoint.baseUrl).not.toContain("ann");
  },
);

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
])("an answer in %s is read", async (encoding, compress) => {
  const { call } = await serve((_, response) =>
    response.writeHead(200, { "content-encoding": encoding }).end(compress(ANSWER)),
  );
  expect((await call()).text).toBe("Héllo");
});

test.each([
  [200, { kind: "cut_off", message: expect.stringContaining("an event is too large") }],
  [503, { kind: "unavailable" }],
])("a body with no end is given up, with the status %i", async (status, failure) => {
  const { call } = await serve((_, response) =>
    response.writeHead(status).write(`data: ${"x".repeat(MAX_BODY_LENGTH)}`),
  );
  await expect(call()).rejects.toMatchObject(failure);
});

test("a request whose kept connection breaks is not sent again, as it may have been billed", async () => {
  const script = ["answer", "reset", "answer"];
  const { url } = await serve(({ socket }, response) =>
    script.shift() === "reset" ? socket.resetAndDestroy() : response.end("whole"),
  );
  const post = async () => readBody(await httpRequest(url, { json: {} }));

  expect(await post()).toBe("whole");
  await expect(post()).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(script).toEqual(["answer"]);
  expect(await post()).toBe("whole");
});

test("a server that does not finish connecting is given up after ten seconds", async () => {
  const silent = createServer((socket) => socket.on("error", () => {}).resume());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => {
    vi.useRealTimers();
    silent.close();
  });

  const response = httpRequest(`https://127.0.0.1:${silent.address().port}`);
  await once(silent, "connection");
  vi.advanceTimersByTime(10_000);
  await expect(response).rejects.toMatchObject({ code: "ETIMEDOUT" });
});
