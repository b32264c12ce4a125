// A stdio MCP server with bad habits. It writes its pid to the file that it is given, and lists its tools in any order.
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";

const [pidFile, muteFile] = process.argv.slice(2);
appendFileSync(pidFile, `${process.pid}\n`);
process.on("SIGTERM", () => {});
setInterval(() => {}, 1000);
console.log('Starting up.\n{"level":"info"}');

const names = ["a.b", "a_b", "a b", "x".repeat(90), "variables", "exit", "grow", "fail", "hang"];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const inputSchema = { type: "object", anyOf: [{ required: ["a"] }, { required: ["b"] }] };

const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: "odd", version: "1" },
  }),
  "tools/list": () => ({ tools: names.reverse().map((name) => ({ name, inputSchema })) }),
  "tools/call": ({ name }) => {
    if (name === "exit") process.exit(1);
    if (name === "hang") return undefined;
    if (name === "grow") {
      names.push("new");
      send({ method: "notifications/tools/list_changed" });
    }
    const text = name === "variables" ? JSON.stringify(process.env) : `ran ${name}`;
    return { content: [{ type: "text", text }], isError: name === "fail" };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = !existsSync(muteFile) && ANSWERS[method]?.(params);
  if (result) send({ id, result });
}
