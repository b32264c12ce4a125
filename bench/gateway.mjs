// How long the first page of a list of sessions, and of a transcript, takes over the socket, with little stored and
// with much. Usage: node bench/gateway.mjs [embedded|redis]
import { WebSocket } from "ws";
import { GatewayClient } from "../dist/src/server/api/client.js";
import { chosenBackends } from "./support/backends.mjs";
import { compareSizes, keyOf, SIZES, startFilledBot } from "./support/filled-bot.mjs";

const CALLS = [
  { name: "list of sessions", method: "sessions.list", params: {} },
  { name: "transcript", method: "sessions.transcript", params: { key: keyOf(0) } },
  {
    name: "search that finds nothing",
    method: "sessions.list",
    params: { search: "nobody" },
    rounds: 20,
    // It reads every session's name.
    maxGrowth: SIZES[1].sessions / SIZES[0].sessions,
  },
];

for (const backend of chosenBackends()) {
  const bots = await Promise.all(SIZES.map((size) => startFilledBot(size, backend)));
  const clients = bots.map(({ url, token }) => new GatewayClient({ url, token, WebSocket }));
  for (const { name, method, params, rounds = 100, maxGrowth } of CALLS) {
    const ask = (client) => client.call(method, params);
    await compareSizes({ name: `${backend}, ${name}`, rounds, maxGrowth }, clients, ask);
  }
  for (const client of clients) client.close();
  for (const { stop } of bots) await stop();
}
