// Compiles the source into dist. Node takes about half a millisecond for each file that it loads, so the modules that
// are loaded together are joined into a few chunks. Every module keeps a file at its own path, which re-exports from its
// chunk: the command line, a plugin and a benchmark therefore share one copy of each class.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "rolldown";

const sources = ["src", "channels"]
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  .filter((file) => file.endsWith(".ts"));

/** What every bot loads, with all that it imports. */
const BOT = [
  "src/index.ts",
  "src/plugin-sdk.ts",
  "src/app/setup/load.ts",
  "src/server/gateway.ts",
  "src/storage/embedded/index.ts",
];

/** These run with no bot around them, so what they share with it is split off. */
const APART = {
  browser: ["src/server/api/client.ts"],
  command: ["main", "agent", "cron", "heartbeat", "pairing", "sessions", "undelivered"].map(
    (name) => `src/cli/${name}.ts`,
  ),
  // Threads. The first loads its readers as it needs them.
  reader: sources.filter((file) => /(file-worker|html-worker|heic|pdf-pages|office.*)\.ts$/.test(file)),
  markdown: ["src/base/markdown/parse-worker.ts"],
  schema: ["src/agent/tools/schema-worker.ts", "src/models/prices/catalog-worker.ts"],
};

/** What many bots load before their first reply. */
const EXTRAS = {
  definitions: readdirSync("channels").map((id) => `channels/${id}/index.ts`),
  telegram: ["channels/telegram/client.ts", "channels/telegram/receive.ts"],
  "chat-completions": ["src/models/providers/wire/chat-completions.ts"],
};

const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** The libraries that a start needs, whose types are also part of Natter's. */
const INSTALLED_AND_INLINED = ["pino", "zod"];

/** Any other library that the source imports is copied in, as far as it is used, and users do not install it. */
function staysOutside(id) {
  const name = /^(@[^/]+\/)?[^/]+/.exec(id)?.[0];
  return name in { ...dependencies, ...peerDependencies } && !INSTALLED_AND_INLINED.includes(name);
}

const reached = new Map();

/** The modules that loading these files loads. */
function reachOf(files, graph) {
  if (!reached.has(files)) {
    const ids = new Set(files.map((file) => resolve(file)));
    for (const id of ids) for (const next of graph.getModuleInfo(id)?.importedIds ?? []) ids.add(next);
    reached.set(files, ids);
  }
  return reached.get(files);
}

function chunkOf(id, graph) {
  const loadersIn = (table) => Object.keys(table).filter((name) => reachOf(table[name], graph).has(id));
  if (reachOf(BOT, graph).has(id)) return ["bot", ...loadersIn(APART)].join("-");
  return loadersIn(EXTRAS).join("-") || null;
}

const licenses = {
  name: "licenses",
  generateBundle() {
    const folders = [...this.getModuleIds()].flatMap(
      (id) => /^.*node_modules[\\/](@.+?[\\/])?[^\\/]+/.exec(id)?.[0] ?? [],
    );
    const notices = [...new Set(folders)].sort().map((folder) => {
      const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
      const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
      return `## ${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
    });
    this.emitFile({ type: "asset", fileName: "licenses.md", source: `# Bundled libraries\n\n${notices.join("\n")}` });
  },
};

// A PDF may only name a Chinese, Japanese or Korean font. Adobe's maps decode its text, and unpdf comes without them.
// package.json overrides pdfjs-dist's canvas, which npm would otherwise take for unpdf's peer and keep in production.
cpSync("node_modules/pdfjs-dist/cmaps", "dist/character-maps", { recursive: true });

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  input: Object.fromEntries(sources.map((file) => [file.replace(/\.ts$/, ""), file])),
  platform: "node",
  external: (id, importer) => Boolean(importer) && staysOutside(id),
  resolve: {
    alias: {
      "natter/plugin-sdk": resolve("src/plugin-sdk.ts"),
      "natter/chat-sdk": resolve("channels/chat-sdk/index.ts"),
      natter: resolve("src/index.ts"),
    },
  },
  transform: { target: "node20.19" },
  preserveEntrySignatures: "allow-extension",
  checks: { ineffectiveDynamicImport: false, pluginTimings: false },
  plugins: [licenses],
  output: {
    dir: "dist",
    chunkFileNames: "chunks/[name].js",
    codeSplitting: { includeDependenciesRecursively: false, groups: [{ debugName: "chunkOf", name: chunkOf }] },
    // One character beyond Latin-1 would make V8 keep a chunk's whole text at two bytes a character.
    charset: "ascii",
    // Names and lines stay, so that a stack trace can be read.
    minify: false,
    minifyInternalExports: false,
    comments: false,
  },
});
