import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { GUARD } from "../mcp/support.js";
import { scratchFolder } from "../support/scratch.js";
import { node22, npmProgram } from "./support/install.js";

const CLIENT = fileURLToPath(new URL("support/conformance-client.mjs", import.meta.url));
const ON_LOOPBACK = new URL("../mcp/listen-on-loopback.mjs", import.meta.url).href;

const WORKS = /The tool said: (?!Error)/;

/** With what the operator must see, as the suite checks only what reaches its servers. */
const SCENARIOS = {
  initialize: /There is no tool/,
  tools_call: /The tool said: .*\b5\b/,
  "sse-retry": WORKS,
  "elicitation-sep1034-client-defaults": WORKS,
  "auth/metadata-default": WORKS,
  "auth/metadata-var1": WORKS,
  "auth/metadata-var2": WORKS,
  "auth/metadata-var3": WORKS,
  "auth/basic-cimd": WORKS,
  "auth/scope-from-www-authenticate": WORKS,
  "auth/scope-from-scopes-supported": WORKS,
  "auth/scope-omitted-when-undefined": WORKS,
  "auth/scope-step-up": WORKS,
  "auth/scope-retry-limit": /needs the permission/,
  "auth/token-endpoint-auth-basic": WORKS,
  "auth/token-endpoint-auth-post": WORKS,
  "auth/token-endpoint-auth-none": WORKS,
  "auth/pre-registration": WORKS,
  "auth/2025-03-26-oauth-metadata-backcompat": WORKS,
  "auth/2025-03-26-oauth-endpoint-fallback": WORKS,
  "auth/resource-mismatch": /Cannot log in to suite/,
  "auth/offline-access-scope": WORKS,
  "auth/offline-access-not-supported": WORKS,
  "auth/client-credentials-jwt": WORKS,
  "auth/client-credentials-basic": WORKS,
  "auth/cross-app-access-complete-flow": WORKS,
};

let node;
let suite;

beforeAll(async () => {
  node = await node22();
  suite = await npmProgram("conformance", "@modelcontextprotocol/conformance@0.1.16");
});

function conformance(args, cwd) {
  const flags = ["--import", GUARD, "--import", ON_LOOPBACK];
  return new Promise((resolve) =>
    execFile(node, [...flags, suite, ...args], { cwd, env: {} }, (error, stdout, stderr) =>
      resolve({ hasPassed: !error, output: stdout + stderr }),
    ),
  );
}

test("each of the suite's client scenarios is accounted for", async () => {
  const { output } = await conformance(["list", "--client"]);
  expect(output.match(/(?<=^ {2}- )\S+/gm).sort()).toEqual(Object.keys(SCENARIOS).sort());
});

test.each(Object.entries(SCENARIOS))("%s", async (scenario, seen) => {
  const folder = scratchFolder();
  const command = `${process.execPath} --import ${GUARD} ${CLIENT}`;
  const args = ["client", "--command", command, "--scenario", scenario, "--timeout", "100000", "-o", "results"];
  const { hasPassed, output } = await conformance(args, folder);

  const files = readdirSync(join(folder, "results"), { recursive: true });
  const read = (name) =>
    readFileSync(
      join(
        folder,
        "results",
        files.find((file) => file.endsWith(name)),
      ),
      "utf8",
    );
  const printed = read("stdout.txt") + read("stderr.txt");
  const faults = JSON.parse(read("checks.json")).filter(({ status }) => status === "FAILURE" || status === "WARNING");
  expect(faults, printed).toEqual([]);
  expect(printed).toMatch(seen);
  expect(hasPassed, output).toBe(true);
});
