import { scriptedModel, testBot } from "natter/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { discord } from "../../channels/discord/index.js";
import { slack } from "../../channels/slack/index.js";
import { telegram } from "../../channels/telegram/index.js";
import { LookUps } from "../../src/base/look-ups.js";
import { BOT, SERVER_ID } from "../../src/testing/discord-chats.js";
import { start as startDiscord } from "../channels/discord-platform.js";
import { start as startSlack } from "../channels/slack-platform.js";
import { start as startTelegram } from "../channels/telegram-platform.js";

/** A bot on a platform's stand-in. `groups` is a function of that platform. */
async function connect(create, start, groups, config) {
  const platform = await start();
  const channel = create({ ...platform.settings, groups: groups(platform), pacing: false, streaming: { mode: "off" } });
  const model = scriptedModel(() => ({ text: "Yes." }));
  const taken = [];
  const watched = (context) => ({
    ...context,
    receive: (message) => context.receive(message).finally(() => taken.push(message.id)),
  });
  const bot = await testBot({
    model,
    config,
    channels: [{ ...channel, start: (context) => channel.start(watched(context)) }],
  });
  onTestFinished(async () => {
    await bot.stop();
    await platform.close();
  });

  return {
    ...platform,
    bot,
    channel,
    model,
    /** Resolves with what the bot says in the group in return for the message that `act` sends. */
    async after(act, shown = () => platform.shown("group")) {
      const [before, known] = [shown().length, new Set(taken)];
      act();
      await expect.poll(() => taken.some((id) => !known.has(id))).toBe(true);
      await bot.settle();
      return shown()
        .slice(before)
        .map(({ text }) => text);
    },
  };
}

const PLATFORMS = {
  Telegram: {
    create: telegram,
    start: startTelegram,
    role: "admin",
    grant: ({ fake, ids }) => fake.admins.set(ids.group, [ids.member]),
  },
  Discord: {
    create: discord,
    start: startDiscord,
    role: "77",
    grant: ({ fake, ids }) => fake.roles.set(ids.member, ["76", "77"]),
  },
  Slack: {
    create: slack,
    start: startSlack,
    role: "SSTAFF",
    grant({ fake, ids }) {
      fake.installation.scopes.push("usergroups:read");
      fake.userGroups.set("SSTAFF", [ids.member]).set("SOTHER", [ids.guest]);
    },
  },
};

describe.each(Object.entries(PLATFORMS))("a role on %s", (_, { create, start, role, grant }) => {
  async function withRoleIn(list) {
    const chat = await connect(create, start, ({ ids }) => ({ [ids.group]: { [list]: [`role:${role}`] } }));
    grant(chat);
    return { ...chat, ask: (who, text) => chat.after(() => chat.say(who, text, { inGroup: true, mention: true })) };
  }

  test("says who may chat", async () => {
    const { ask } = await withRoleIn("allowFrom");
    expect(await ask("guest", "hello")).toEqual([]);
    expect(await ask("member", "hello")).toEqual(["Yes."]);
  });

  test("says who is a member", async () => {
    const { ask } = await withRoleIn("members");
    expect(await ask("guest", "/pause")).toEqual(["Yes."]);
    expect(await ask("member", "/pause")).toEqual([expect.stringContaining("keep quiet")]);
    expect(await ask("guest", "hello")).toEqual([]);
  });

  test("says who moderates", async () => {
    const { ask, ids } = await withRoleIn("moderators");
    await ask("guest", `/ban ${ids.member}`);
    expect(await ask("member", `/ban ${ids.guest} 1h`)).toEqual([expect.stringContaining("is banned here for 1h")]);
    expect(await ask("guest", "hello")).toEqual([]);
  });
});

describe("Telegram", () => {
  const GROUP = { id: -100, type: "supergroup" };

  test("/ban as a reply to a forward bans whoever forwarded it, and the admins are asked for once", async () => {
    const { fake, after } = await connect(telegram, startTelegram, () => ({ "-100": { moderators: ["role:admin"] } }));
    fake.admins.set(-100, [2]);
    const forward_origin = { type: "user", date: 1, sender_user: { id: 5, first_name: "Author" } };
    let spam;
    await after(() => (spam = fake.say(9, "Buy now", { chat: GROUP, forward_origin }).message));
    const replies = await after(() => fake.say(2, "/ban", { chat: GROUP, reply_to_message: spam }));
    expect(replies).toEqual(["telegram:9 is banned here."]);
    expect(fake.calls.filter(({ method }) => method === "getChatAdministrators")).toHaveLength(1);
  });

  test("the admin of a group that is not listed by id is a guest", async () => {
    const groups = () => ({ "*": {}, "-200": { moderators: ["role:admin"] } });
    const { fake, after } = await connect(telegram, startTelegram, groups);
    fake.admins.set(-100, [2]);
    expect(await after(() => fake.say(2, "/ban@test_bot 9", { chat: GROUP }))).toEqual(["Yes."]);
    expect(fake.calls.map(({ method }) => method)).not.toContain("getChatAdministrators");
  });
});

describe("Discord", () => {
  test("a server's moderator bans by mention from all its channels, and one channel can be closed", async () => {
    let closed;
    const { fake, ids, after } = await connect(discord, startDiscord, (platform) => {
      closed = platform.fake.open("text");
      return { [SERVER_ID]: { moderators: ["role:77"] }, [closed]: { enabled: false } };
    });
    fake.roles.set(ids.member, ["77"]);
    const other = fake.open("text");
    const ask = (who, where, text) =>
      after(
        () => fake.say(ids[who], where, `<@${BOT.id}> ${text}`),
        () => fake.shown(where),
      );

    expect(await ask("member", closed, "hello")).toEqual([]);
    expect(await ask("guest", other, "hello")).toEqual(["Yes."]);
    expect(await ask("member", ids.group, `/ban <@${ids.guest}>`)).toEqual([`discord:${ids.guest} is banned here.`]);
    expect(await ask("guest", other, "hello")).toEqual([]);

    await expect.poll(() => fake.commands.map(({ name }) => name)).toContain("unban");
    expect(await after(() => fake.command(ids.member, ids.group, "unban", `<@${ids.guest}>`))).toEqual([
      expect.stringContaining("lifted"),
    ]);
  });

  test("a binding names a server, and roles are looked up where no message brings them", async () => {
    const agents = { list: [{ id: "main" }, { id: "club", name: "Clubby" }] };
    const bindings = [{ agentId: "club", match: { channel: "discord", server: SERVER_ID } }];
    const { fake, ids, after, say, model, channel } = await connect(
      discord,
      startDiscord,
      () => ({ [SERVER_ID]: {} }),
      { agents, bindings },
    );
    await after(() => say("guest", "hello", { inGroup: true, mention: true }));
    expect(model.requests[0].system).toContain("Clubby");

    fake.roles.set(ids.member, ["77"]);
    const conversation = { id: ids.group, kind: "group", parentId: SERVER_ID };
    expect(await channel.rolesOf({ conversation, senderId: ids.member, signal: new AbortController().signal })).toEqual(
      ["77"],
    );
  });
});

describe("Slack", () => {
  test("a moderator bans by mention, and the thread that the bot reads leaves the banned out", async () => {
    const { fake, ids, after, model } = await connect(slack, startSlack, () => ({
      CGROUP: { moderators: ["UMEMBER"] },
    }));
    fake.names.set(ids.guest, "Tom the Troll");
    let ts;
    await after(() => ({ ts } = fake.say(ids.member, ids.group, "A fair start")));
    await after(() => fake.say(ids.guest, ids.group, "spam", { thread_ts: ts }));
    expect(await after(() => fake.say(ids.member, ids.group, "<@UBOT> !ban <@UGUEST> 1d"))).toEqual([
      "slack:UGUEST is banned here for 1d.",
    ]);

    await after(() => fake.say(ids.member, ids.group, "<@UBOT> sum up", { thread_ts: ts }));
    expect(JSON.stringify(model.requests[0].messages)).toContain("A fair start");
    expect(JSON.stringify(model.requests[0].messages)).not.toContain("spam");
  });

  test("without its scope nobody has a user group, and the log names the scope", async () => {
    const { bot, after, say } = await connect(slack, startSlack, () => ({ CGROUP: { moderators: ["role:SSTAFF"] } }));
    expect(await after(() => say("member", "!ban UGUEST", { inGroup: true, mention: true }))).toEqual(["Yes."]);
    expect(bot.logs.map(({ msg }) => msg).join()).toContain("usergroups:read");
  });
});

test("roles are a minute old at most, or a quarter of an hour while the platform fails", async () => {
  const now = vi.spyOn(performance, "now");
  onTestFinished(() => now.mockRestore());
  const admins = new LookUps();
  function askAt(seconds, answer) {
    now.mockReturnValue(seconds * 1000);
    return admins.get("group", async () => answer ?? Promise.reject(new Error("Down.")));
  }

  expect([await askAt(0, "ann"), await askAt(59, "bob"), await askAt(61, "bob"), await askAt(900)]).toEqual([
    "ann",
    "ann",
    "bob",
    "bob",
  ]);
  await expect(askAt(1000)).rejects.toThrow("Down.");
  expect(await askAt(1011, "cy")).toBe("cy");
});
