import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (file) => readFileSync(file, "utf8");
const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true }).flatMap((name) => (name.endsWith(ending) ? `${folder}/${name}` : []));

test("the test kit imports only what is installed with Natter, and so no test runner", () => {
  const { dependencies } = JSON.parse(read("package.json"));
  const imported = filesIn("src/testing", ".ts").flatMap((file) =>
    [...read(file).matchAll(/ from "([^.][^"]*)";/g)].map(([, name]) => name),
  );
  expect(imported).toContain("zod");
  expect(imported.filter((name) => !(name in dependencies) && !/^node:(?!test)/.test(name))).toEqual([]);
});
