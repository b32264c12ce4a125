// Adding a built-in channel touches its own folder and one list.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path/posix";
import { expect, test } from "vitest";
import { BUILT_IN_CHANNELS } from "../../src/app/built-in-channels.js";
import { CHANNEL_TYPES } from "../../src/cli/context.js";

const ids = Object.keys(BUILT_IN_CHANNELS);

test("the list has each folder of channels/ but the bridge, under the id of its definition", () => {
  expect([...ids, "chat-sdk"].sort()).toEqual(readdirSync("channels").sort());
  expect(CHANNEL_TYPES.map(({ id }) => id)).toEqual(ids);
});

test.each(CHANNEL_TYPES)("$id has a name, and says where to get each key that init asks for", (type) => {
  expect(type.name).toEqual(expect.any(String));
  expect(Object.keys(type.hints)).toEqual(Object.keys(type.env));
  expect(Object.keys(type.schema.shape)).toEqual(expect.arrayContaining(Object.keys(type.env)));
});

test("no other code names a platform, but in a comment or as an example", () => {
  const files = ["src", "web"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((file) => /\.tsx?$/.test(file) && !file.startsWith("src/testing/"));
  // GitHub also serves models, tokens and files.
  const platform = new RegExp(
    `(?<!such as .)(${ids.join("|")})(?!:-?\\d|-copilot|_pat|_token|usercontent|\\.com)`,
    "i",
  );
  const codeOf = (file) => readFileSync(file, "utf8").replace(/^\s*(\/\*|\*|\/\/).*| \/\/ .*/gm, "");

  expect([...files, "vitest.config.ts"].filter((file) => platform.test(codeOf(file)))).toEqual([
    "src/app/built-in-channels.ts",
  ]);
});
