import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { en } from "../base/texts/en.js";
import { SECOND_MS } from "../base/time.js";
import type { Channel } from "../core/channel/channel.js";
import { defineTool } from "../core/tool/tool.js";
import { AWKWARD_TEXT, type ContractCase, type ContractOptions, casesOf } from "./contract.js";
import { GROUP_CHECKS, type GroupHarness } from "./group-contract.js";
import { until } from "./progress.js";
import { type ScriptedModel, scriptedModel } from "./scripted-model.js";
import { type TestBot, testBot } from "./test-bot.js";

interface SeenFile {
  name: string;
  bytes: Uint8Array;
}

/** Your channel, connected to a stand-in for its platform that the contract can act on. */
export interface ChannelHarness {
  channel: Channel;
  /** A person writes in their direct chat. `person` is 1 or 2, and the platform's ids for them are yours to choose. */
  say(person: number, text: string): unknown;
  /** The bot's messages in that person's chat as they read them, oldest first. */
  shown(person: number): string[] | Promise<string[]>;
  /** For a channel that declares `files`: those that the bot has sent to that person, oldest first. */
  shownFiles?(person: number): SeenFile[] | Promise<SeenFile[]>;
  /** For a channel with `download`: the person sends a file. */
  sendFile?(person: number, file: SeenFile & { mediaType: string }): unknown;
  /** Makes the platform fail the next message that the bot sends, as in a brief outage. */
  failNextSend(): unknown;
  /** For a platform with groups. */
  group?: GroupHarness;
  close?(): unknown;
}

interface Stage {
  platform: ChannelHarness;
  bot: TestBot;
  model: ScriptedModel;
  timeoutMs: number;
  /** Waits until a person's chat holds exactly these, once `read` has been applied. */
  expectShown(person: number, texts: string[], read?: (shown: string[]) => string[]): Promise<void>;
}

const FILES: Record<string, Buffer> = {
  "all bytes.bin": Buffer.from(Array.from({ length: 512 }, (_, i) => i % 256)),
  "notes.txt": Buffer.from(AWKWARD_TEXT),
};

const attach = defineTool({
  name: "attach",
  description: "Sends the contract's files.",
  input: z.object({}),
  run: (_, context) => Promise.all(Object.entries(FILES).map(([name, bytes]) => context.attach({ name, bytes }))),
});

const CHECKS: Record<string, (stage: Stage) => Promise<void>> = {
  async "carries text both ways as it was written"({ platform, expectShown }) {
    await platform.say(1, AWKWARD_TEXT);
    await expectShown(1, [`echo: ${AWKWARD_TEXT}`]);
  },

  async "answers a burst of messages once each, in order"({ platform, expectShown }) {
    for (const text of ["one", "two", "two"]) await platform.say(1, text);
    await expectShown(1, ["echo: one", "echo: two", "echo: two"]);
  },

  async "keeps two people's chats apart"({ platform, model, expectShown }) {
    await platform.say(1, "my secret");
    await expectShown(1, ["echo: my secret"]);
    await platform.say(2, "hello");
    await expectShown(2, ["echo: hello"]);
    assert.doesNotMatch(JSON.stringify(model.requests.at(-1)), /my secret/, "Two people share a session.");
  },

  async "passes directives on"({ platform, expectShown }) {
    await platform.say(1, `${platform.channel.commandPrefix ?? "/"}think high`);
    await expectShown(1, ["Thinking level set to high."]);
  },

  async "delivers all of an answer that is too long for one message"({ platform, model, expectShown }) {
    const length = Math.ceil(Math.min(platform.channel.format.maxLength, 100_000) / 4);
    const words = Array.from({ length }, (_, i) => `word${i}`);
    model.script.push({ text: words.join(" ") });
    await platform.say(1, "go on");
    await expectShown(1, words, (shown) => shown.join(" ").split(/\s+/));
  },

  async "sends files whole and in order, or has the chat told that it cannot"({ platform, model, expectShown }) {
    const files = Object.entries(FILES).map(([name, bytes]) => ({ name, bytes }));
    model.script.push({ calls: [{ name: attach.name, input: {} }] }, { text: "Done." });
    await platform.say(1, "send them");

    const withWords = (shown: string[]) => shown.filter(Boolean);
    if (!platform.channel.files)
      return expectShown(1, [...files.map(({ name }) => en.unsentFile.no_files(name)), "Done."]);
    await expectShown(1, ["Done."], withWords);
    if (!platform.shownFiles) return;
    const shown = await platform.shownFiles(1);
    assert.deepEqual(
      shown.map(({ name, bytes }) => ({ name, bytes: Buffer.from(bytes) })),
      files,
    );
  },

  async "passes on a file that a person sends, if it takes any"({ platform, model, expectShown }) {
    if (!platform.sendFile) return;
    model.script.push({ text: "Got it." });
    await platform.sendFile(1, { name: "list.txt", mediaType: "text/plain", bytes: Buffer.from("plums and pears") });
    await expectShown(1, ["Got it."]);
    assert.match(JSON.stringify(model.requests.at(-1)), /plums and pears/, "The file did not reach the model.");
  },

  async "reports a failed send, so that it is tried again"({ platform, expectShown }) {
    await platform.failNextSend();
    await platform.say(1, "again");
    await expectShown(1, ["echo: again"]);
  },

  async "starts again after a stop, and answers nothing twice"({ platform, bot, expectShown }) {
    await platform.say(1, "before");
    await expectShown(1, ["echo: before"]);
    await bot.restart();
    await platform.say(1, "after");
    await expectShown(1, ["echo: before", "echo: after"]);
  },
};

/**
 * What every channel must do, as tests that run a whole bot on it. `start` is called afresh for each.
 *
 * @example
 * for (const { name, run } of channelContract(start)) test(name, run);
 */
export function channelContract(
  start: () => ChannelHarness | Promise<ChannelHarness>,
  { timeoutMs = 30 * SECOND_MS }: ContractOptions = {},
): ContractCase[] {
  return casesOf<Stage>({ ...CHECKS, ...GROUP_CHECKS }, async (check) => {
    const platform = await start();
    // The first line of a message is Natter's note about it.
    const model = scriptedModel(({ messages }) => ({ text: `echo: ${messages.at(-1)?.text.split("\n").at(-1)}` }));
    const settings: Channel["settings"] = { dmPolicy: "open", groupPolicy: "open", allowFrom: ["*"], pacing: false };
    let bot: TestBot | undefined;

    const expectShown: Stage["expectShown"] = async (person, texts, read = (shown) => shown) => {
      let shown: string[] = [];
      const isShown = async () => {
        shown = read(await platform.shown(person));
        return isDeepStrictEqual(shown, texts);
      };
      const brief = (list: string[]) => JSON.stringify(list).slice(0, 300);
      await until(isShown, timeoutMs, () => `Person ${person} should see ${brief(texts)}, but sees ${brief(shown)}.`);
      await bot?.settle();
      assert.deepEqual(read(await platform.shown(person)), texts);
    };

    try {
      bot = await testBot({ model, timeoutMs, tools: [attach], channels: [{ ...platform.channel, settings }] });
      await check({ platform, bot, model, timeoutMs, expectShown });
    } finally {
      await bot?.stop();
      await platform.close?.();
    }
  });
}
