// Compiles each TypeScript block of the manual, as a module of its own, against the built package.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const markdownIn = (folder) =>
  readdirSync(folder, { recursive: true }).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : []));
const pages = ["README.md", ...markdownIn("docs"), ...markdownIn("examples")];

const blocks = pages.flatMap((page) => {
  const text = readFileSync(page, "utf8");
  return [...text.matchAll(/^ *```(?:ts|typescript)\r?\n(.*?)^ *```/gms)].map(({ 1: code, index }) => ({
    page,
    // Blank lines in front make the compiler's line numbers those of the page.
    code: "\n".repeat(text.slice(0, index).split("\n").length) + code,
  }));
});

// Inside the package, where "natter" names the package itself.
const folder = mkdtempSync(".docs-");
try {
  const compilerOptions = {
    target: "es2023",
    module: "nodenext",
    moduleDetection: "force",
    types: ["node"],
    strict: true,
    skipLibCheck: true,
    noEmit: true,
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  for (const [i, { code }] of blocks.entries()) writeFileSync(join(folder, `block-${i}.ts`), code);

  const { status, stdout, error } = spawnSync("tsc", ["-p", folder], { encoding: "utf8" });
  if (error) throw error;
  console.log(stdout.replace(/\S*block-(\d+)\.ts/g, (_, i) => blocks[i].page) || `${blocks.length} blocks compile.`);
  process.exitCode = status ?? 1;
} finally {
  rmSync(folder, { recursive: true });
}
