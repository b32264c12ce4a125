import { createBot } from "natter";
import { expect, onTestFinished } from "vitest";
import { slack } from "../../channels/slack/index.js";
import { createWorld } from "../support/world.js";
import { ids, start } from "./slack-platform.js";

/** A whole bot in this process. `prepare` sees the fake first, and `wrap` can stand between the adapter and the core. */
export async function startSlackBot({ settings = {}, tools, prepare = () => {}, wrap = (receive) => receive } = {}) {
  const { fake, settings: access, close } = await start();
  const world = await createWorld();
  const logs = [];
  let bot;

  async function launch() {
    const channel = slack({
      ...access,
      dmPolicy: "allowlist",
      allowFrom: [ids.member],
      groups: { [fake.bot.team_id]: {} },
      pacing: false,
      streaming: { mode: "off" },
      ...(typeof settings === "function" ? settings(fake) : settings),
    });
    const { channels: _, ...config } = world.config;
    bot = createBot({
      config: { ...config, commands: { ownerAllowFrom: [`slack:${ids.owner}`] } },
      channels: [{ ...channel, start: (context) => channel.start({ ...context, receive: wrap(context.receive) }) }],
      tools,
      stateDir: world.stateDir,
      env: {},
      logTo: { write: (line) => logs.push(JSON.parse(line)) },
    });
    await bot.start();
  }

  onTestFinished(async () => {
    await bot?.stop();
    await close();
  });
  prepare(fake);
  await launch();

  /** As [text, thread]. */
  const shown = (channel) => fake.shown(channel).map(({ view, record }) => [view.text, record.thread_ts]);
  return {
    fake,
    logs,
    shown,
    launch,
    world,
    model: world.model,
    stop: () => bot.stop(),
    logged: (level) => logs.filter((line) => line.level === level).map(({ msg }) => msg),
    lastSaid: () => world.model.requests.at(-1).body.messages.at(-1).content,
    /** The owner writes. Resolves once the bot has added a message, with that and the timestamp of what was said. */
    async ask(channel, text, fields) {
      const before = shown(channel).length;
      const { ts, delivered } = fake.say(ids.owner, channel, text, fields);
      await delivered;
      await expect.poll(() => shown(channel).length, { message: text }).toBeGreaterThan(before);
      const [reply, thread] = shown(channel).at(-1);
      return { ts, reply, thread };
    },
  };
}
