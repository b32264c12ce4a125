import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { expect, test } from "vitest";

const imports = ["src", "channels"]
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:^(?:import|export) (type )?[^;"]*?from |import\()"([^"]+)"/gm)].map(
      ([statement, isType, name]) => ({
        file,
        target: name.startsWith(".") ? join(dirname(file), name).replace(/\.js$/, ".ts") : name,
        isEager: !isType && !statement.startsWith("import("),
      }),
    ),
  );

const importersOf = (pattern) => [
  ...new Set(imports.filter(({ target }) => pattern.test(target)).map(({ file }) => file)),
];

/** From the bottom. The two public entries stand between the app and what is built on it. */
const LAYERS = [
  ...["base", "storage", "core", "models", "state", "agent", "chat", "server", "app"],
  ...["plugin-sdk.ts", "index.ts", "testing", "cli"],
];

const withinSource = imports.filter(({ file, target }) => file.startsWith("src/") && target.startsWith("src/"));
const heightOf = (file) => LAYERS.indexOf(file.split("/")[1]);

test("the source holds only the layers", () => {
  expect(readdirSync("src").sort()).toEqual(LAYERS.toSorted());
});

test("a layer imports only those beneath it, types included", () => {
  expect(withinSource.filter(({ file, target }) => heightOf(target) > heightOf(file))).toEqual([]);
});

/** The nodes that lie on a circle, or lead to one. */
function tangled(edges) {
  const importers = new Set(edges.map(([from]) => from));
  const rest = edges.filter(([, to]) => importers.has(to));
  return rest.length === edges.length ? [...importers].sort() : tangled(rest);
}

test("the folders and loose files of a layer form no circle", () => {
  const partOf = (file) => file.split("/").slice(0, 3).join("/");
  const edges = withinSource
    .filter(({ file, target }) => heightOf(file) === heightOf(target))
    .map(({ file, target }) => [partOf(file), partOf(target)])
    .filter(([from, to]) => from !== to);

  expect(tangled(edges)).toEqual([]);
  const [from, to] = edges[0];
  expect(tangled([...edges, [to, from]])).toContain(from);
});

test("channels import only the public API and their own files", () => {
  const fromChannels = imports.filter(({ file }) => file.startsWith("channels/"));
  const strays = fromChannels.filter(
    ({ file, target }) => /^(src|channels)\//.test(target) && dirname(target) !== dirname(file),
  );
  expect(fromChannels.length).toBeGreaterThan(0);
  expect(strays).toEqual([]);
});

test("only the list of built-in channels imports them", () => {
  expect(importersOf(/^channels\//).filter((file) => !file.startsWith("channels/"))).toEqual([
    "src/app/built-in-channels.ts",
  ]);
});

test("only one file names a backend", () => {
  const outside = importersOf(/^src\/storage\/(embedded|redis)\//).filter((file) => !/storage\/\w+\//.test(file));
  expect(outside).toEqual(["src/storage/open.ts"]);
});

function librariesLoadedBy(...files) {
  const loaded = new Set(files);
  for (const file of loaded) {
    for (const edge of imports) if (edge.file === file && edge.isEager) loaded.add(edge.target);
  }
  return [...loaded].filter((name) => !/^(src\/|channels\/|node:|natter(\/plugin-sdk|\/chat-sdk)?$)/.test(name)).sort();
}

test("no SDK or storage library is loaded before it is needed", () => {
  const libraries = librariesLoadedBy("src/index.ts", "src/plugin-sdk.ts", "src/cli/main.ts", "src/cli/start.ts");
  expect(libraries).toEqual(["commander", "entities/decode", "marked", "pino", "zod"]);
});

test.each(readdirSync("channels"))("the definition of %s loads no SDK", (id) => {
  expect(librariesLoadedBy(`channels/${id}/index.ts`).filter((name) => name !== "zod")).toEqual([]);
});

test("a command that joins a running bot loads only the socket", () => {
  const commands = ["agent", "cron", "heartbeat", "pairing", "sessions", "undelivered"];
  expect(librariesLoadedBy(...commands.map((name) => `src/cli/${name}.ts`))).toEqual(["ws"]);
});
