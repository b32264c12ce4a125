import assert from "node:assert/strict";
import { until } from "./progress.js";
import type { ScriptedModel } from "./scripted-model.js";
import type { TestBot } from "./test-bot.js";

/** One group on the platform's stand-in, which the bot is a member of. */
export interface GroupHarness {
  /** Person 1 or 2 writes there. `thread` is what `openThread` gave, and `mention` calls on the bot. */
  say(person: number, text: string, how: { mention?: boolean; thread?: string }): unknown;
  /** The bot's messages in that thread. Without one, those in the group and in any thread that the bot opened. */
  shown(thread?: string): string[] | Promise<string[]>;
  /** For a platform with threads or topics: person 2 opens one with this text. Gives its id. */
  openThread?(text: string): string | Promise<string>;
  /** For a platform that tells of edits: the author changes the message for which `say` gave `sent`. */
  edit?(sent: unknown, text: string, how: { mention?: boolean }): unknown;
  /** For a platform that tells of deletions. */
  delete?(sent: unknown): unknown;
}

interface Stage {
  platform: { group?: GroupHarness };
  bot: TestBot;
  model: ScriptedModel;
  timeoutMs: number;
}

/** Mentions the bot, waits for the one answer in the right place, and gives all that the model was shown for it. */
async function ask({ bot, model, timeoutMs }: Stage, group: GroupHarness, thread?: string): Promise<string> {
  const answer = `Answer ${model.requests.length + 1}.`;
  model.script.push({ text: answer });
  await group.say(1, "when is it?", { mention: true, thread });

  const isShown = async () => (await group.shown(thread)).includes(answer);
  await until(isShown, timeoutMs, () => `A mention got no answer in its ${thread ? "thread" : "group"}.`);
  await bot.settle();
  return JSON.stringify(model.requests.at(-1)?.messages);
}

/** The checks of `channelContract` for a harness that has a `group`. */
export const GROUP_CHECKS: Record<string, (stage: Stage) => Promise<void>> = {
  async "in a group, if it has any, answers only a mention, and passes on what was said before it"(stage) {
    const { group } = stage.platform;
    if (!group) return;
    await group.say(2, "the meeting is at three", {});
    assert.match(await ask(stage, group), /the meeting is at three/, "An unaddressed message was not passed on.");
    assert.equal(stage.model.requests.length, 1, "A message with no mention was answered.");
  },

  async "passes on edits, if it has any, and answers only one that adds the mention"(stage) {
    const {
      platform: { group },
      model,
      timeoutMs,
    } = stage;
    if (!group?.edit) return;
    await group.edit(await group.say(2, "the meeting is at three", {}), "the meeting is at four", {});
    const question = await group.say(1, "when is it?", {});
    await group.edit(question, "when is it?", { mention: true });
    await until(
      async () => (await group.shown()).length > 0,
      timeoutMs,
      () => "An edit that added the mention got no answer.",
    );
    await stage.bot.settle();
    assert.match(JSON.stringify(model.requests[0]?.messages), /is at four/, "An edit was not passed on.");

    await group.edit(question, "when is it, please?", { mention: true });
    await ask(stage, group);
    assert.equal(model.requests.length, 2, "A corrected question was answered again.");
  },

  async "passes on deletions, if it has any"(stage) {
    const { group } = stage.platform;
    if (!group?.delete) return;
    await group.delete(await group.say(2, "the code is 4711", {}));
    assert.doesNotMatch(await ask(stage, group), /code is 4711/, "A deleted message reached the model.");
  },

  async "keeps threads apart, if it has any, and answers in the one that asked"(stage) {
    const { group } = stage.platform;
    if (!group?.openThread) return;
    const plums = await group.openThread("about plums");
    const pears = await group.openThread("about pears");
    await group.say(2, "they are ripe", { thread: plums });

    assert.match(await ask(stage, group, plums), /about plums.*they are ripe/, "The thread did not reach the model.");
    assert.doesNotMatch(await ask(stage, group, pears), /plums|ripe|Answer 1/, "Two threads share a session.");
    assert.deepEqual([await group.shown(plums), await group.shown(pears)], [["Answer 1."], ["Answer 2."]]);
  },
};
