// The client that the MCP conformance suite runs: an operator at Natter's command line, and a model that calls a tool.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { FakeModel } from "../../../dist/src/testing/fake-model.js";

const CLI = fileURLToPath(new URL("../../../dist/src/cli/main.js", import.meta.url));
const GUARD = new URL("../../support/loopback-only.mjs", import.meta.url).href;

const url = process.argv.at(-1);
const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");

const oauth = {
  // The suite compares this address, and fetches nothing from it.
  clientId: scenario === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : given.client_id,
  clientSecret: given.client_secret,
  privateKey: given.private_key_pem,
  grant: scenario.startsWith("auth/client-credentials") ? "client_credentials" : undefined,
};
if (given.idp_id_token) {
  writeFileSync("id-token", given.idp_id_token);
  oauth.identityProvider = {
    tokenUrl: given.idp_token_endpoint,
    clientId: given.idp_client_id,
    idTokenFile: "id-token",
  };
}

const model = await FakeModel.start();
model.respond = ({ body: { messages, tools = [] } }) => {
  const { role, content } = messages.at(-1);
  if (role === "tool") return { text: `The tool said: ${content}` };
  const name = tools.map((tool) => tool.function.name).find((name) => name.startsWith("suite__"));
  return name ? { calls: [{ name, input: { a: 2, b: 3 } }] } : { text: "There is no tool." };
};

const config = {
  models: { providers: { fake: { baseUrl: model.url, models: [{ id: "caller" }] } }, pricing: { enabled: false } },
  agents: { defaults: { model: "fake/caller" } },
  mcp: { servers: { suite: { url, oauth, acceptsDefaults: scenario.startsWith("elicitation") } } },
};
writeFileSync("natter.json", JSON.stringify(config));

/** Follows any link that it shows, to an authorization server that approves at once. */
async function natter(...args) {
  const child = spawn(process.execPath, ["--import", GUARD, CLI, ...args], {
    env: {},
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  let output = "";
  for await (const line of createInterface({ input: child.stdout })) {
    if (line.startsWith("http")) await (await fetch(line)).text();
    else output += `${line}\n`;
  }
  await closed;
  console.log(output);
  return output;
}

const logIn = () => natter("mcp", "login", "suite");
const ask = () => natter("agent", "--message", "Use the tool.");

if (scenario.startsWith("auth/")) await logIn();
if ((await ask()).includes("natter mcp login")) await logIn().then(ask);
await model.close();
