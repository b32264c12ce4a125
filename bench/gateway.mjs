// How long the first page of a list of sessions, and of a transcript, takes over the socket, with little stored and
// with much. Usage: node bench/gateway.mjs [embedded|redis]
import { WebSocket } from "ws";
import { GatewayClient } from "../dist/src/server/api/client.js";
import { chosenBackends } from "./support/backends.mjs";
import { compareSizes, keyOf, SIZES, startFilledBot } from "./support/filled-bot.mjs";

const CALLS = [
  { name: "list of sessions", method: "sessions.list", params: {} },
  { name: "transcript", method: "sessions.transcript", params: { key: keyOf(0) } },
  { name: "list of people", method: "people.list", params: {} },
  { name: "search that finds nothing", method: "sessions.list", params: { search: "nobody" } },
  { name: "search that fits every session", method: "sessions.list", params: { search: "person" }, maxGrowth: 4 },
  // Only the large store has this person, and so a row to read.
  { name: "search for one person", method: "people.list", params: { search: "telegram:49999" }, maxGrowth: 20 },
];

for (const backend of chosenBackends()) {
  const bots = await Promise.all(SIZES.map((size) => startFilledBot(size, backend)));
  const clients = bots.map(({ url, token }) => new GatewayClient({ url, token, WebSocket }));
  for (const { name, method, params, maxGrowth } of CALLS) {
    const ask = (client) => client.call(method, params);
    await compareSizes({ name: `${backend}, ${name}`, rounds: 100, maxGrowth }, clients, ask);
  }
  for (const client of clients) client.close();
  for (const { stop } of bots) await stop();
}
