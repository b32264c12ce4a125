import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { GatewayClient } from "../../src/server/api/client.js";
import { readWhereabouts } from "../../src/server/gateway-files.js";
import { openBackend } from "../../src/storage/open.js";
import { startBot } from "../support/bot.js";
import { spawnIn } from "../support/cli.js";
import { merge } from "../support/world.js";

export const WRITER = "token-of-the-writer";
export const READER = "token-of-the-reader";

const tokens = [
  { name: "writer", token: WRITER, scopes: ["operator.write"] },
  { name: "reader", token: READER, scopes: ["operator.read"] },
];

/** A whole bot in this process, with its gateway on a free port. */
export async function startGateway({ config = {}, ...options } = {}) {
  const bot = await startBot({ ...options, gateway: true, config: merge({ gateway: { auth: { tokens } } }, config) });
  const address = readWhereabouts(bot.stateDir);
  return { ...bot, ...address, join: (changes) => join({ ...address, ...changes }) };
}

/** A process of the built program, once it says where it listens. */
export async function spawnGateway(world, ...flags) {
  const bot = spawnIn(world, ["start", ...flags]);
  const url = () =>
    bot
      .logged("info")
      .flatMap((line) => / at (http.*)\.$/.exec(line)?.[1] ?? [])
      .at(-1);
  await expect.poll(url).toBeDefined();
  return Object.assign(bot, { url });
}

/** A signed-in client that keeps its events. */
export async function join(options) {
  const client = new GatewayClient({ WebSocket, ...options });
  onTestFinished(() => client.close());
  const heard = (event, pick) => {
    const all = [];
    client.on(event, (payload) => all.push(pick(payload)));
    return all;
  };
  const messages = heard("chat.message", ({ message }) => message);
  const send = (message, params) => client.call("chat.send", { message, idempotencyKey: randomUUID(), ...params });

  return Object.assign(client, {
    messages,
    previews: heard("chat.preview", ({ preview }) => preview?.markdown),
    typing: heard("chat.typing", ({ chat }) => chat),
    states: heard("chat.state", ({ busy }) => busy),
    rows: heard("sessions.changed", ({ session }) => session),
    hello: await client.ready,
    send,
    shown: () => messages.map(({ text, markdown }) => text ?? markdown),
    /** Resolves with the last thing in the chat once its turn has ended. */
    async say(message, params) {
      await send(message, params);
      await client.call("chat.wait", {});
      return (await client.call("chat.history", { limit: 1 })).messages[0];
    },
  });
}

/** A bare socket, for what the client would never send. */
export async function openSocket({ url, token }, options) {
  const socket = new WebSocket(`${url}/ws`, options).on("error", () => {});
  onTestFinished(() => socket.terminate());
  const frames = [];
  socket.on("message", (data) => frames.push(JSON.parse(data)));
  const closed = new Promise((resolve) => socket.on("close", resolve));
  const request = (method, params) => socket.send(JSON.stringify({ type: "req", id: method, method, params }));

  await once(socket, "open");
  if (token) {
    request("connect", { auth: { token } });
    await once(socket, "message");
  }
  return Object.assign(socket, { frames, closed, request });
}

export async function commitTo({ stateDir }, changes) {
  const backend = await openBackend({ stateDir, config: { queue: {} } }, { exclusive: false });
  await backend.store.commit({ changes });
  await backend.close();
}
