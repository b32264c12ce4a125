import { expect, onTestFinished, test } from "vitest";
import { FakeTelegram } from "../../src/testing/fake-telegram.js";
import { spawnIn } from "../support/cli.js";
import { createWorld, MEMBER, OWNER } from "../support/world.js";

/** A bot with two Telegram accounts, to neither of which anyone has written. */
async function startWithTwoAccounts(heartbeat) {
  const support = Object.assign(await FakeTelegram.start(), { token: "7:the-second-bot" });
  onTestFinished(() => support.close());
  const accounts = { support: { botToken: support.token, apiRoot: support.url } };
  const world = await createWorld({
    config: { agents: { defaults: { heartbeat } }, channels: { telegram: { accounts } } },
  });

  const sentBy = (account, { messages }) => messages.map(({ chatId }) => `${account} to ${chatId}`);
  return { world, sent: () => [...sentBy("default", world.telegram), ...sentBy("support", support)] };
}

test.each([
  [{}, `default to ${OWNER}`],
  [{ accountId: "support" }, `support to ${OWNER}`],
  [{ target: "telegram", to: MEMBER }, `default to ${MEMBER}`],
  [{ target: "telegram", to: MEMBER, accountId: "support" }, `support to ${MEMBER}`],
])("with two accounts, a heartbeat with %j goes from %s", async (aim, expected) => {
  const { world, sent } = await startWithTwoAccounts({ every: "1s", prompt: "Report.", ...aim });
  world.model.respond = () => ({ text: "The oven is on." });
  spawnIn(world, ["start"]);
  await expect.poll(sent).not.toEqual([]);
  expect(sent()).toEqual([expected]);
});

test.each([
  [[], "default"],
  [["--account", "support"], "support"],
])("with two accounts, a job added with %j goes from %s", async (flags, account) => {
  const { world, sent } = await startWithTwoAccounts();
  await spawnIn(world, ["cron", "add", "Tea.", "--at", "1s", "--to", `telegram:${MEMBER}`, ...flags]).ended;
  spawnIn(world, ["start"]);
  await expect.poll(sent).not.toEqual([]);
  expect(sent()).toEqual([`${account} to ${MEMBER}`]);
});

test("a job added with --thread posts in that topic", async () => {
  const world = await createWorld({ config: { channels: { telegram: { groups: { "-100": {} } } } } });
  await spawnIn(world, ["cron", "add", "Tea.", "--at", "1s", "--to", "telegram:-100", "--thread", "7"]).ended;
  spawnIn(world, ["start"]);
  await expect.poll(() => world.telegram.messages).toMatchObject([{ chatId: -100, params: { message_thread_id: 7 } }]);
});
