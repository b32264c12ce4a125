import { expect, test } from "vitest";
import { loadConfig } from "../../src/app/setup/load.js";
import { CHANNEL_TYPES } from "../../src/cli/context.js";
import { runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

const SDK = new URL("../../dist/src/plugin-sdk.js", import.meta.url);
const ZOD = new URL("../../node_modules/zod/index.js", import.meta.url);

const FILES = {
  "parrot.mjs": `
    import { channelSettings, configurablePlugin, renderPlainText } from "${SDK}";
    import { z } from "${ZOD}";
    const format = { maxLength: 100, render: renderPlainText };
    const create = (settings) => ({ id: "perch", format, start() {}, send() {} });
    export default configurablePlugin(z.strictObject({ word: z.string() }), ({ word }) => ({
      name: "Parrot",
      channelTypes: [{ id: "perch", schema: channelSettings, env: {}, create }],
      setup(api) {
        const call = async () => ({ text: word, reasoning: "", toolCalls: [], ending: "complete" });
        api.addProvider({ id: "parrot", call });
      },
    }));`,
  "node_modules/quiet/package.json": '{ "name": "quiet", "type": "module", "exports": "./index.js" }',
  "node_modules/quiet/index.js": 'export default { name: "Quiet", setup: (api) => api.afterTurn(() => {}) };',
  "node_modules/modern/package.json": '{ "type": "module", "exports": { "import": "./index.js" } }',
  "node_modules/modern/index.js": 'export default { name: "Modern", setup: (api) => api.afterTurn(() => {}) };',
  "compiled.cjs": `
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.default = { name: "Compiled", setup: (api) => api.afterTurn(() => {}) };`,
  "empty.mjs": "export const other = 1;",
  "throws.mjs": 'throw new Error("no licence");',
  "needy.mjs": 'import "not-installed";',
  "setup-throws.mjs": 'export default { name: "Shaky", setup() { throw new Error("No key."); } };',
  "setup-waits.mjs": 'export default { name: "Late", async setup() {} };',
};

const folderWith = (config) => scratchFolder({ ...FILES, "natter.json": JSON.stringify(config) });

test("commands see what plugins add, by path or by name, from wherever they are run", async () => {
  const home = folderWith({
    plugins: ["quiet", "modern", "./compiled.cjs", { use: "./parrot.mjs", settings: { word: "${WORD}" } }],
    agents: { defaults: { model: "parrot/grey" } },
    models: { pricing: { enabled: false } },
    channels: { perch: {} },
  });
  const options = { cwd: scratchFolder(), env: { WORD: "Cracker!", NATTER_CONFIG: `${home}/natter.json` } };

  expect((await runCli(["chat"], { ...options, input: "Hi\n" })).stdout).toContain("Cracker!");
  expect((await runCli(["models", "list"], options)).stdout).toContain("parrot/grey");
  const { channels, setup } = await loadConfig({ ...options, channelTypes: [] });
  expect(channels.map(({ id }) => id)).toEqual(["perch"]);
  expect(setup.registry.afterTurn.map(({ plugin }) => plugin)).toEqual(["Quiet", "Modern", "Compiled"]);
});

test.each([
  ["./gone.mjs", 'plugins[0]: cannot load "./gone.mjs": there is no such file.'],
  ["gone", 'plugins[0]: cannot load "gone": no such package is installed'],
  ["modern/inner", "the package does not export that"],
  ["./empty.mjs", "its default export is not a plugin"],
  ["./throws.mjs", 'cannot load "./throws.mjs": no licence'],
  ["./needy.mjs", "not-installed"],
  ["./setup-throws.mjs", "The plugin Shaky could not be set up. No key."],
  ["./setup-waits.mjs", "Its setup is async"],
  ["./parrot.mjs", "plugins[0].settings.word: missing."],
  [{ use: "quiet", settings: { loud: true } }, "plugins[0].settings: the plugin Quiet takes none."],
  [{ use: "quiet", setings: {} }, 'Did you mean "settings"?'],
])("the plugin %j stops the start: %s", async (plugin, message) => {
  const { code, stderr } = await runCli(["chat"], { cwd: folderWith({ plugins: [plugin] }) });
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("    at ");
  expect(code).not.toBe(0);
});

test("a plugin's channel replaces a built-in one of the same id", async () => {
  const cwd = scratchFolder({
    "own.mjs": FILES["parrot.mjs"].replaceAll("perch", "whatsapp"),
    "natter.json": JSON.stringify({
      plugins: [{ use: "./own.mjs", settings: { word: "Hi" } }],
      channels: { whatsapp: {} },
    }),
  });
  const { channels } = await loadConfig({ cwd, env: {}, channelTypes: CHANNEL_TYPES });
  expect(channels.map(({ id }) => id)).toEqual(["whatsapp"]);
});
