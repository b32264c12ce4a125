import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import type { Channel } from "natter";
import { channelContract, scriptedModel, testBot } from "natter/testing";
import { expect, onTestFinished, test } from "vitest";
import { helpdesk } from "./channel.ts";

const TOKEN = "a-token-for-the-test";

async function startDesk() {
  const replies: { path?: string; text: string }[] = [];
  let failures = 0;
  let webhook = "";

  const server = createServer(async (request, response) => {
    const { text } = JSON.parse(await readText(request));
    if (failures > 0) {
      failures -= 1;
      response.statusCode = 503;
    } else replies.push({ path: request.url, text });
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const real = helpdesk({ url, token: TOKEN, dmPolicy: "open" });
  const channel: Channel = {
    ...real,
    start: (context) =>
      real.start({
        ...context,
        async serveWebhook(handle) {
          webhook = await context.serveWebhook(handle);
          return webhook;
        },
      }),
  };

  const post = (note: object, token = TOKEN) =>
    fetch(webhook, { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(note) });

  return {
    channel,
    post,
    say: (person: number, text: string) =>
      post({ id: crypto.randomUUID(), ticket: `T${person}`, author: `customer-${person}`, text }),
    shown: (person: number) =>
      replies.flatMap(({ path, text }) => (path === `/tickets/T${person}/replies` ? text : [])),
    failNextSend: () => {
      failures += 1;
    },
    close: () => void server.close(),
  };
}

for (const { name, run } of channelContract(startDesk)) test(name, run);

test("answers a repeated note once, and refuses a wrong token or shape", async () => {
  const desk = await startDesk();
  onTestFinished(desk.close);
  await using bot = await testBot({ model: scriptedModel([{ text: "Hello." }]), channels: [desk.channel] });
  const note = { id: "1", ticket: "T1", author: "customer-1", text: "Hi" };

  const responses = [await desk.post(note, "wrong"), await desk.post({}), await desk.post(note), await desk.post(note)];
  await bot.settle();

  expect(responses.map(({ status }) => status)).toEqual([401, 400, 204, 204]);
  expect(desk.shown(1)).toEqual(["Hello."]);
});
