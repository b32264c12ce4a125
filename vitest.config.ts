import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { configDefaults, defineConfig } from "vitest/config";

const ENTRIES = {
  natter: "src/index.ts",
  "natter/plugin-sdk": "src/plugin-sdk.ts",
  "natter/testing": "src/testing/index.ts",
  ...Object.fromEntries(
    readdirSync(new URL("channels", import.meta.url)).map((id) => [`natter/${id}`, `channels/${id}/index.ts`]),
  ),
};

// Tests import the sources, so that there is one copy of each class however a test reaches it.
const alias = Object.entries(ENTRIES).map(([name, file]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(file, import.meta.url)),
}));

const USUAL = {
  include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
  exclude: [...configDefaults.exclude, "test/real/**"],
};

// `npm run test:real`. Its hooks may have to download a program first.
const REAL = { include: ["test/real/**/*.test.ts"], hookTimeout: 900_000, testTimeout: 120_000, maxWorkers: 1 };

export default defineConfig(({ mode }) => ({
  resolve: { alias },
  test: {
    globalSetup: "test/support/programs.ts",
    setupFiles: "test/support/setup.ts",
    // Generous, as no test asserts a timing and a busy machine should only make them slower.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 5 } },
    maxWorkers: 4,
    ...(mode === "real" ? REAL : USUAL),
  },
}));
