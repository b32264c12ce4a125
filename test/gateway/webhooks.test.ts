import { renderPlainText } from "natter";
import { expect, test } from "vitest";
import { startBot } from "../support/bot.js";
import { startGateway } from "./support.js";

/** A channel whose webhook says what it was sent. `url` is set once it has started. */
function mirror(accountId) {
  const channel = {
    id: "desk",
    accountId,
    format: { maxLength: 100, render: renderPlainText },
    async start({ serveWebhook }) {
      channel.url = await serveWebhook(async (request) => {
        const challenge = new URL(request.url).searchParams.get("hub.challenge");
        const body = await request.text();
        if (body === "fail") throw new Error("The store is away.");
        return new Response(challenge ?? body, { headers: { "x-seen": `${request.method} ${encodeURI(accountId)}` } });
      });
    },
    send() {},
  };
  return channel;
}

test.each([
  ["beside the gateway", startGateway],
  ["with no gateway", startBot],
])("%s, a webhook gets every method on its own path", async (_, start) => {
  const [first, second] = [mirror("default"), mirror("front desk/2")];
  await start({ channels: [first, second], config: { gateway: { port: 0 } } });
  expect([first, second].map(({ url }) => new URL(url).pathname)).toEqual([
    "/webhooks/desk/default",
    "/webhooks/desk/front%20desk%2F2",
  ]);

  const verification = await fetch(`${first.url}?hub.mode=subscribe&hub.challenge=1158201444`);
  expect([verification.status, await verification.text()]).toEqual([200, "1158201444"]);

  for (const method of ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]) {
    const body = method.startsWith("P") ? "a note" : undefined;
    const response = await fetch(second.url, { method, body });
    expect([response.headers.get("x-seen"), await response.text()]).toEqual([`${method} front%20desk/2`, body ?? ""]);
  }
});

test("other paths do not reach a webhook, and the site takes no POST", async () => {
  const desk = mirror("default");
  const { url } = await startGateway({ channels: [desk] });
  const statuses = (path) =>
    Promise.all(["GET", "POST"].map(async (method) => (await fetch(url + path, { method })).status));

  expect(await statuses("/webhooks/desk/default")).toEqual([200, 200]);
  expect(await statuses("/healthz")).toEqual([200, 404]);
  for (const path of ["/webhooks", "/webhooks/desk", "/webhooks/desk/other", "/webhooks/desk/default/more"])
    expect(await statuses(path), path).toEqual([404, 404]);
});

test.each([
  ["of a stated length", (text) => text],
  ["in chunks", (text) => new Blob([text]).stream()],
])("a body %s is taken up to 1 MiB, and a handler's failure asks for it again", async (_, bodyOf) => {
  const desk = mirror("default");
  await startGateway({ channels: [desk] });
  const post = (text) => fetch(desk.url, { method: "POST", body: bodyOf(text), duplex: "half" });
  const largest = "x".repeat(2 ** 20);

  expect((await post("fail")).status).toBe(503);
  expect((await (await post(largest)).text()) === largest).toBe(true);
  expect((await post(`${largest}x`)).status).toBe(413);
});
