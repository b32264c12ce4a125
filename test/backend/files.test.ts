import { readdirSync, rmSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { CrashTrail } from "../../src/chat/turn/drain/crash-trail.js";
import { FILE_KINDS, findFileKind, foldersToErase } from "../../src/state/files/kinds.js";
import { eraseFiles } from "../../src/state/files/quota.js";
import { documentOf, photo, SEEING } from "../attachments/support.js";
import { startGateway } from "../gateway/support.js";
import { MEMBER, merge, OTHER_MEMBER, OWNER } from "../support/world.js";
import { storeOf } from "../usage/support.js";

const GROUP = { id: -100, type: "supergroup", title: "Team" };
const IN_GROUP = `main:telegram:default:group:${GROUP.id}`;
const alone = (id) => `main:telegram:default:direct:${id}`;

/** Everyone writes a note and sends the same photo, and two of them send it to a group as well. */
async function startBusyBot() {
  const config = merge(SEEING, {
    agents: { defaults: { workspace: undefined } },
    channels: { telegram: { groupPolicy: "open", groups: { [GROUP.id]: { requireMention: false } } } },
  });
  const bot = await startGateway({ config });
  const document = documentOf(bot, "a.jpg", "image/jpeg", await photo().toBuffer());
  for (const from of [OWNER, MEMBER, OTHER_MEMBER]) {
    bot.model.script.push({ calls: [{ name: "write", input: { path: "note.md", content: "Tea." } }] });
    await bot.say(undefined, { from, document });
  }
  for (const from of [MEMBER, OTHER_MEMBER]) await bot.say(undefined, { from, document, chat: GROUP });

  const files = () =>
    readdirSync(bot.stateDir, { recursive: true, withFileTypes: true })
      .filter((entry) => !entry.isDirectory())
      .map((entry) => relative(bot.stateDir, join(entry.parentPath, entry.name)).replaceAll(sep, "/"));
  return { ...bot, files };
}

const kindOf = (path) => Object.keys(FILE_KINDS).find((name) => FILE_KINDS[name] === findFileKind(path));

test("a busy bot's state folder holds no file of an undeclared kind", async () => {
  const { files, stateDir } = await startBusyBot();
  const whileResuming = await new CrashTrail(stateDir).follow(IN_GROUP, async () => files());
  expect(whileResuming.filter((path) => !files().includes(path)).map(kindOf)).toContain("crashTrail");
  expect(files().filter((path) => !kindOf(path))).toEqual([]);
  expect(new Set(files().map(kindOf))).toEqual(
    new Set(["database", "storeNote", "gatewayToken", "gatewayAddress", "workspace", "space", "image"]),
  );
  expect(kindOf("exports/people.zip")).toBeUndefined();
});

test("erasing takes an owner's files, and leaves other people's copies of the same image", async () => {
  const bot = await startBusyBot();
  const disk = { store: await storeOf(bot), stateDir: bot.stateDir };
  const erase = async (owner) => {
    const before = bot.files();
    await eraseFiles(disk, owner);
    for (const folder of foldersToErase(owner)) rmSync(join(bot.stateDir, folder), { recursive: true, force: true });
    return before
      .filter((path) => !bot.files().includes(path))
      .map(kindOf)
      .sort();
  };

  expect(await erase({ session: alone(OTHER_MEMBER), person: `telegram:${MEMBER}` })).toEqual([]);
  expect(await erase({ session: alone(MEMBER), person: `telegram:${MEMBER}` })).toEqual(["image", "space", "space"]);
  expect(await erase({ session: IN_GROUP, person: `telegram:${MEMBER}` })).toEqual(["image", "space"]);
  expect(await erase({ session: IN_GROUP })).toEqual(["image", "space"]);

  await bot.say("What was in it?", { from: OTHER_MEMBER });
  expect(JSON.stringify(bot.lastRequest().body.messages)).toContain("data:image/jpeg;base64,");
});
