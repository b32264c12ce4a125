import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/app/setup/load.js";
import { formatEnv } from "../../src/core/config/env-file.js";
import { readConfigFile, readEnvFile } from "../../src/core/config/files.js";
import { runCli } from "../support/cli.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";

const env = (text) => readEnvFile(scratchFolder({ ".env": text }));
const config = (name, text) => readConfigFile(join(scratchFolder({ [name]: text }), name));
const load = (name, text) => loadConfig({ cwd: scratchFolder({ [name]: text }), env: {}, channelTypes: [] });

test.each([
  "\uFEFF# it's mine\r\n\r\nA=x1\r\n",
  "  export A = 'x1'  # a \"note\"\r",
  "A:\tx1",
  "A=x1 # “quoted”",
  "A=\u00A0x1\u00A0",
])("the .env %j reads as a clean one", async (text) => {
  expect(await env(text)).toEqual({ A: "x1" });
});

test("values of several lines and of other scripts stay as they are", async () => {
  expect(await env('A="one\ntwo"\nB=می\u200Cروم\nC=\nD=#none')).toEqual({
    A: "one\ntwo",
    B: "می\u200Cروم",
    C: "",
    D: "",
  });
});

test.each([
  ["KEY hunter2", "is not NAME=value"],
  ["set KEY=hunter2", "is not NAME=value"],
  ["\u200BKEY=hunter2", "an invisible character (U+200B)"],
  ["KEY＝hunter2", "a full-width character"],
  ["KEY=“hunter2”", "a curly quote (U+201C)"],
  ["KEY=hunter2\u200E", "an invisible character (U+200E)"],
  ["KEY=telegram:۱۲۳", "a digit of another script"],
  ['KEY="hunter2', "opens a quote"],
  ["KEY=hunter2#3", "Put the value in quotes"],
])("the .env line %j is refused by number, and not shown", async (line, cause) => {
  const { message } = await env(`A="one\ntwo"\n${line}\n`).catch((error) => error);
  expect(message).toContain("line 3: ");
  expect(message).toContain(cause);
  expect(message).not.toContain("hunter");
});

test("what is written to .env reads back the same", async () => {
  const folder = scratchFolder();
  const value = fc.string({ unit: fc.constantFrom(..."a1 #='\"$\\n:") }).filter((text) => !text.endsWith("\\"));
  const roundTrip = async (A, B) => {
    writeFiles(folder, { ".env": formatEnv({ A, B }) });
    expect(await readEnvFile(folder)).toEqual({ A, B });
  };
  await fc.assert(fc.asyncProperty(value, value, roundTrip), { seed: 1, numRuns: 300 });
});

test.each([
  ["natter.yaml", "groups:\n  “-100”: {}", "the key holds a curly quote"],
  ["natter.yaml", "allowFrom: [“123”]", "allowFrom[0]: the value holds a curly quote"],
  ["natter.json", '{"groups": {"−100": {}}}', "the key holds a typographic dash"],
  ["natter.json", '{"dm\u200BPolicy": "open"}', "the key holds an invisible character (U+200B)"],
  ["natter.json", '{a: {b: "}:"}, // a:\n b: 1, "a": 2}', 'has "a" twice in one section, the second time at line 2'],
  ["natter.yaml", "a:\u00A01\nb: 2", "The line holds a special space (U+00A0)"],
  ["natter.yaml", "```yaml\na: 1\n```", "Markdown"],
  ["natter.yaml", "a: 1\n---\nb: 2", "A second document starts at line 2"],
  ["natter.yaml", "a: &x\n  b: *x\n  c: *x", "a section that holds itself"],
  ["natter.json", `${"[".repeat(65)}${"]".repeat(65)}`, "more than 64 levels"],
  ["natter.json", "{“a”: 1}", "line 1, column 2. The line holds a curly quote"],
])("%s with %j names the cause", async (name, text, cause) => {
  await expect(load(name, text)).rejects.toThrow(cause);
});

test.each(["*hunter2", "|hunter2", "!hunter2", "@hunter2", "!secret hunter2"])(
  "the unquoted YAML value %s is refused by line, and not shown",
  async (value) => {
    const { message } = await config("natter.yaml", `a: &x 1\nb: *x\ntoken: ${value}\n`).catch((error) => error);
    expect(message).toMatch(/at line 3, .* put it in quotes/);
    expect(message).not.toContain("hunter");
  },
);

test("variables that the YAML parser takes for its own do not make it print the file, and keep their values", async () => {
  const cwd = scratchFolder({
    "natter.yaml": "gateway: {auth: {token: hunter2}}\nplugins: [./show.mjs]",
    "show.mjs": 'export default { name: "Show", setup: () => console.error(process.env.LOG_STREAM) }',
  });
  const { stdout, stderr } = await runCli(["status"], { cwd, env: { LOG_STREAM: "stdout", LOG_TOKENS: "true" } });
  expect(stdout).not.toContain("hunter");
  expect(stderr).toBe("stdout\n");
});

test("each bad line of a .env has its own number", async () => {
  await expect(env('bad\n\nA="one\ntwo"\nworse\nworst')).rejects.toThrow(/line 1: .*line 5: .*line 6: /s);
});

test("prose may hold any character", async () => {
  const settings = {
    messages: { usageTemplate: "Say “fine” — or ۱۲۳" },
    agents: { list: [{ id: "a", name: "ربات۱" }] },
  };
  expect((await load("natter.json", JSON.stringify(settings))).setup.config).toMatchObject(settings);
});

test.each([
  ["little", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["big", (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
])("files in %s-endian UTF-16 read the same", async (_, encode) => {
  expect(await env(encode("A=ربات\r\nB=x1\r\n"))).toEqual({ A: "ربات", B: "x1" });
  expect(await config("natter.json5", encode("// mine\r\n{a: 'ربات'}"))).toEqual({ a: "ربات" });
  expect(await config("natter.yaml", encode("a: ربات\r\n"))).toEqual({ a: "ربات" });
});

test("a file with everything commented out is an empty one", async () => {
  expect(await config("natter.json5", "// {a: 1}\n/* {\n b: 2 * 3 } */\n// end")).toEqual({});
  expect(await config("natter.json5", "/* one */ {a: 1} /* two */")).toEqual({ a: 1 });
  await expect(config("natter.json5", "// one\n/* {a: 1}")).rejects.toThrow("invalid end of input");
});
