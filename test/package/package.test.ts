import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (file) => readFileSync(file, "utf8");
const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true }).flatMap((name) => (name.endsWith(ending) ? `${folder}/${name}` : []));

test("no page says to install Natter by a registry name", () => {
  const byName = /\b(npm|pnpm|yarn|bun) (i|install|add|dlx|create)( [\w@.-]+)* natter(@\S+)?(\s|`|$)/m;
  expect("npm install -g natter").toMatch(byName);
  const pages = ["README.md", ...filesIn("docs", ".md"), ...filesIn("examples", ".md")];
  expect(pages.filter((page) => byName.test(read(page)))).toEqual([]);
});

test("the test kit imports only what is installed with Natter, and so no test runner", () => {
  const { dependencies } = JSON.parse(read("package.json"));
  const imported = filesIn("src/testing", ".ts").flatMap((file) =>
    [...read(file).matchAll(/ from "([^.][^"]*)";/g)].map(([, name]) => name),
  );
  expect(imported).toContain("zod");
  expect(imported.filter((name) => !(name in dependencies) && !/^node:(?!test)/.test(name))).toEqual([]);
});
