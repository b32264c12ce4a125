// How long the first page of a list of sessions, and of a transcript, takes over the socket, with little stored and
// with much. Usage: node bench/gateway.mjs [redis URL]. With a URL, it leaves its keys there under "bench-" prefixes.
import { WebSocket } from "ws";
import { GatewayClient } from "../dist/src/gateway/client.js";
import { compareSizes, keyOf, SIZES, startFilledBot } from "./support/filled-bot.mjs";

const ROUNDS = 100;

const CALLS = {
  "list of sessions": ["sessions.list", {}],
  transcript: ["sessions.transcript", { key: keyOf(0) }],
  "search that finds nothing": ["sessions.list", { search: "nobody" }],
};

const bots = await Promise.all(SIZES.map((size) => startFilledBot(size, process.argv[2])));
const clients = bots.map(({ url, token }) => new GatewayClient({ url, token, WebSocket }));
for (const [name, [method, params]] of Object.entries(CALLS)) {
  await compareSizes(name, ROUNDS, (i) => clients[i].call(method, params));
}
for (const client of clients) client.close();
for (const { stop } of bots) await stop();
