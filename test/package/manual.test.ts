import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { marked } from "marked";
import { expect, test } from "vitest";

const read = (file) => readFileSync(file, "utf8");
const pagesIn = (folder) =>
  readdirSync(folder, { recursive: true }).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : []));
const pages = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...pagesIn("docs"), ...pagesIn("examples")];

function tokensOf(markdown, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(markdown), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub makes them: a heading that comes again is numbered. */
function anchorsOf(page) {
  const slugs = tokensOf(read(page), "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, i) => {
    const earlier = slugs.slice(0, i).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

const linksOf = (page, markdown = read(page)) =>
  tokensOf(markdown, "link", "image")
    .filter(({ href }) => !/^\w+:/.test(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { href, anchor, file: path ? join(dirname(page), path) : page };
    });

const isBroken = ({ file, anchor }) => !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));

test("a missing page and a missing heading are both noticed, in a table too", () => {
  const markdown = "[a](../README.md#manual) [b](gone.md) `[c](code.md)`\n\n| x |\n| - |\n| [d](#gone) |";
  expect(linksOf("docs/tools.md", markdown).filter(isBroken)).toMatchObject([{ href: "gone.md" }, { href: "#gone" }]);
});

test("every relative link and anchor resolves", () => {
  const broken = pages.flatMap((page) =>
    linksOf(page).flatMap((link) => (isBroken(link) ? `${page}: ${link.href}` : [])),
  );
  expect(broken).toEqual([]);
});

test("the package ships the manual, and all that it links to", () => {
  const shipped = ["README.md", "LICENSE", "package.json", ...JSON.parse(read("package.json")).files];
  const linked = pages.flatMap((page) => linksOf(page).map(({ file }) => file));
  expect(linked).toContain("docs/slack-manifest.json");
  expect([...pages, ...linked].filter((file) => !shipped.includes(file.split("/")[0]))).toEqual([]);
});

test("the README's table lists every page", () => {
  const listed = tokensOf(read("README.md"), "table").flatMap(({ raw }) => linksOf("README.md", raw));
  expect(pagesIn("docs").filter((page) => !listed.some(({ file }) => file === page))).toEqual([]);
});

test("the architecture names every folder of the source, and nothing that is gone", () => {
  const named = [...read("docs/architecture.md").matchAll(/`(src\/[\w./-]+)`/g)].map(([, path]) => path);
  const folders = readdirSync("src", { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(named).toEqual(expect.arrayContaining(folders.map(({ name }) => `src/${name}/`)));
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});

test("the architecture's row for a layer names each of its folders", () => {
  const rows = read("docs/architecture.md").split("\n");
  // The folders of the other two are all alike, and are described as a whole.
  const layers = ["cli", "app", "server", "chat", "agent", "models", "core", "storage", "base"];
  const unnamed = layers.flatMap((layer) => {
    const row = rows.find((line) => line.startsWith(`| \`src/${layer}/\``));
    return readdirSync(`src/${layer}`, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && !row.includes(`\`${entry.name}/\``))
      .map(({ name }) => `${layer}/${name}`);
  });
  expect(unnamed).toEqual([]);
});

test("the guide for contributors names no file that is gone", () => {
  const named = [...read("CONTRIBUTING.md").matchAll(/`((?:src|test|web|docs|scripts|channels)\/[\w./-]*)`/g)];
  expect(named.length).toBeGreaterThan(0);
  expect(named.map(([, path]) => path).filter((path) => !existsSync(path))).toEqual([]);
});

test("no page says to install Natter by a registry name", () => {
  const byName = /\b(npm|pnpm|yarn|bun) (i|install|add|dlx|create)( [\w@.-]+)* natter(@\S+)?(\s|`|$)/m;
  expect("npm install -g natter").toMatch(byName);
  expect(pages.filter((page) => byName.test(read(page)))).toEqual([]);
});
