import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** The files and packages that loading a built file loads. */
function loadedBy(file) {
  const loaded = new Set([join(file)]);
  for (const each of loaded) {
    const code = each.startsWith("dist") ? readFileSync(each, "utf8") : "";
    for (const [, name] of code.matchAll(/^(?:import |(?:import|export) .* from )"([^"]+)";$/gm)) {
      loaded.add(name.startsWith(".") ? join(dirname(each), name) : name);
    }
  }
  return [...loaded];
}

test("the built client imports nothing that a browser lacks", () => {
  const loaded = loadedBy(manifest.exports["./client"]);
  expect(loaded.length).toBeGreaterThan(1);
  expect(loaded.filter((name) => !name.startsWith("dist"))).toEqual([]);
});

test.each([
  manifest.bin.natter,
  "dist/src/cli/sessions.js",
  "dist/src/agent/attachments/pdf-pages.js",
  "dist/src/agent/attachments/office/workbook.js",
  ...Object.values(manifest.imports).filter((file) => file.endsWith(".js")),
])("%s does not load the whole bot", (file) => {
  expect(loadedBy("dist/src/index.js")).toContain("dist/chunks/bot.js");
  expect(loadedBy(file)).not.toContain("dist/chunks/bot.js");
});

test("every entry has the same copy of a class", () => {
  const script = `
    const entries = ["natter", "natter/plugin-sdk", "./dist/src/base/errors.js"];
    const classes = await Promise.all(entries.map(async (entry) => (await import(entry)).NatterError));
    console.log(classes.map((each) => each.name === "NatterError" && each === classes[0]).join());`;
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" });
  expect(output.trim()).toBe("true,true,true");
});

test("the libraries that are copied into the build come with their licences", () => {
  expect(readFileSync("dist/licenses.md", "utf8")).toMatch(/## zod \S+ \(MIT\)\s+MIT License/);
});

test("the build imports only what is installed with Natter, or is an optional peer", () => {
  const files = readdirSync("dist", { recursive: true })
    .filter((name) => name.endsWith(".js") && !name.startsWith("web"))
    .map((name) => join("dist", name));
  const imports = /^(?:import |(?:import|export) .* from )"([^."][^"]*)";$|\bimport\("([^."][^"]*)"\)/gm;
  const names = files.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(imports)].map(([, named, later]) => named ?? later),
  );
  const packages = new Set(names.filter((name) => !isBuiltin(name)).map((name) => /^(@.+?\/)?[^/]+/.exec(name)[0]));

  expect(packages).toContain("ws");
  expect([...packages].filter((name) => !manifest.dependencies[name] && !manifest.peerDependencies[name])).toEqual([]);
});
