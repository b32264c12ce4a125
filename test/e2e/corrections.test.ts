import { expect, onTestFinished, test } from "vitest";
import { start as discord } from "../channels/discord-platform.js";
import { start as slack } from "../channels/slack-platform.js";
import { start as telegram } from "../channels/telegram-platform.js";
import { sending } from "../sending/support.js";
import { spawnIn } from "../support/cli.js";
import { latch, never } from "../support/scratch.js";
import { createWorld } from "../support/world.js";
import { call } from "../tools/support.js";

const PLATFORMS = { telegram, discord, slack };

/** The built program on Redis, as a channel process and a worker, with answers shown while they are written. */
async function startProcesses(id) {
  const platform = await PLATFORMS[id]();
  onTestFinished(() => platform.close());
  const world = await createWorld({ backend: "redis", files: { "a.txt": "plums" } });
  const channel = { ...platform.settings, groupPolicy: "open", pacing: false, streaming: { mode: "partial" } };
  Object.assign(world.config, {
    channels: { [id]: channel },
    commands: { ownerAllowFrom: [`${id}:${platform.ids.owner}`] },
  });
  const [channels] = ["channels", "worker"].map((role) => spawnIn(world, ["start", "--role", role]));
  await expect.poll(() => channels.logged("info")).toContain("Connected.");

  const texts = (where = "owner") => platform.shown(where).map(({ text }) => text.trim());
  return {
    ...platform,
    model: world.model,
    texts,
    /** Slack keeps the slash for itself. */
    command: (text) => platform.say("owner", `${id === "slack" ? "!" : "/"}${text}`),
    untilShown: (text, where) => expect.poll(() => texts(where).join("\n")).toContain(text),
    untilPreviewed: (text) => expect.poll(() => platform.everShown("owner").join("\n")).toContain(text),
    lastView: () => JSON.stringify(world.model.requests.at(-1).body.messages.slice(1)),
  };
}

test.each(Object.keys(PLATFORMS))("on %s, corrections hold with previews and across processes", async (id) => {
  const { say, command, model, texts, shown, untilShown, untilPreviewed, lastView, press, refusals } =
    await startProcesses(id);

  model.script.push({ text: ["Once upon a time", never()] }, { text: "They lived." }, { text: "They left." });
  say("owner", "a story");
  await untilPreviewed("Once upon");
  command("stop");
  await untilShown("Stopped here");
  await untilShown("Stopped.");
  say("owner", "go on");
  await untilShown("They lived.");
  expect(lastView()).toMatch(/Once upon a time.*stopped this reply.*go on/);
  expect(texts().filter((text) => text.includes("Once upon"))).toEqual([expect.stringContaining("Stopped here")]);

  command("retry");
  await untilShown("They left.");
  expect(lastView()).not.toContain("They lived.");
  command("undo");
  await untilShown("go on");

  const steered = latch();
  model.script.push({ text: ["Here is the list.", steered], ...sending("a.txt") }, { text: "Both done." });
  say("owner", "send the list");
  await untilPreviewed("Here is the");
  expect(lastView()).not.toMatch(/go on|They left/);
  command("queue steer");
  say("owner", "and be brief");
  command("whoami");
  await untilShown(`${id}:`);
  steered.open();
  await untilShown("Both done.");
  expect(
    lastView()
      .match(/send the list|a\.txt|and be brief/g)
      .at(-1),
  ).toBe("and be brief");
  await expect
    .poll(() =>
      texts()
        .join("\n")
        .match(/Here is the list/g),
    )
    .toHaveLength(1);
  expect(shown("owner").flatMap(({ files = [] }) => files.map(({ name }) => name))).toEqual(["a.txt"]);

  const written = latch();
  model.script.push({ text: ["I will run it.", written], ...call("exec", { command: "true" }) }, { text: "It ran." });
  say("owner", "run true");
  await untilPreviewed("I will run");
  written.open();
  await untilShown("approval");
  expect(texts().slice(-2)).toEqual(["I will run it.", expect.stringContaining("approval")]);
  await press("owner", shown("owner").at(-1), shown("owner").at(-1).buttons[0]);
  await untilShown("It ran.");
  await expect.poll(() => shown("owner").flatMap(({ buttons }) => buttons)).toEqual([]);
  expect(
    texts()
      .join("\n")
      .match(/I will run it/g),
  ).toHaveLength(1);
  // Both the press and the end of the request remove its buttons, and Telegram calls the second no change.
  expect(refusals().filter((reason) => !reason.includes("not modified"))).toEqual([]);
});

test.each(Object.keys(PLATFORMS))(
  "on %s, a worker gets a group's talk, and a preview replies to its question",
  async (id) => {
    const { say, model, shown, texts, untilShown, lastView } = await startProcesses(id);
    const [begun, ended] = [latch(), latch()];
    model.script.push({ after: begun, text: ["At three,", ended, " in room 4."] });
    say("member", "The meeting is at three. /think high", { inGroup: true });
    say("guest", "In room 4.", { inGroup: true });
    say("owner", "when and where?", { inGroup: true, mention: true });
    await expect.poll(() => model.requests.length).toBe(1);
    expect(lastView()).toMatch(/other people's words.*at three.*room 4.*when and where/);
    expect(model.requests[0].body.reasoning_effort).not.toBe("high");

    say("member", "Lunch, anyone?", { inGroup: true });
    say("owner", `${id === "slack" ? "!" : "/"}whoami`, { inGroup: true, mention: true });
    await untilShown(`${id}:`, "group");
    begun.open();
    await untilShown("At three", "group");
    ended.open();
    await expect.poll(() => texts("group").slice(1)).toEqual(["At three, in room 4."]);
    const { message, sent, entry } = shown("group").at(-1);
    expect(message?.params.reply_parameters ?? sent?.body.message_reference ?? entry?.record.thread_ts).toBeDefined();
  },
);
