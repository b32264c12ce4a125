import { expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { never } from "../support/scratch.js";
import { createWorld, merge, OWNER } from "../support/world.js";

test("a conversation, with a message still unanswered, survives a migration, a backup and a restore", async () => {
  const onRedis = await createWorld({ backend: "redis" });
  const { telegram, model, shown } = onRedis;
  const onSqlite = { ...onRedis, config: merge(onRedis.config, { queue: { redisUrl: undefined } }) };

  const first = spawnIn(onSqlite, ["start"]);
  model.script.push({ text: "One." }, { after: never() });
  for (const text of ["one", "two"]) telegram.say(OWNER, text);
  await expect.poll(() => [shown(), model.requests.length]).toEqual([["One."], 2]);
  telegram.say(OWNER, "/think high");
  await expect.poll(() => shown()).toHaveLength(2);
  await first.signal("SIGKILL");

  expect((await spawnIn(onRedis, ["start"]).ended).stderr).toContain("Run `natter migrate`");
  expect((await spawnIn(onRedis, ["migrate"]).ended).stdout).toMatch(/^Moved \d+ records, .* to Redis/);
  const second = spawnIn(onRedis, ["start"]);
  await expect.poll(() => shown().at(-1)).toBe("echo: two");

  expect((await spawnIn(onRedis, ["backup", "bot.gz"]).ended).stdout).toMatch(/^Wrote .* to bot.gz/);
  expect(await spawnIn(onRedis, ["migrate", "--to", "sqlite"]).ended).toMatchObject({
    code: 1,
    stderr: "Natter is running on this Redis (processes: 1). Stop all of them first.\n",
  });
  await second.signal("SIGTERM");

  const elsewhere = { ...onSqlite, stateDir: `${onRedis.stateDir}-restored` };
  expect((await spawnIn(elsewhere, ["restore", "bot.gz"]).ended).stdout).toMatch(
    /^Restored .*\nThe workspace of main is \/.*workspace\.\n$/,
  );
  spawnIn(elsewhere, ["start"]);
  telegram.say(OWNER, "three");
  await expect.poll(() => shown().at(-1)).toBe("echo: three");
  expect(model.requests.at(-1).body).toMatchObject({ reasoning_effort: "high", messages: { length: 6 } });
});
