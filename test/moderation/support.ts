import { scriptedModel, testBot } from "natter/testing";
import { expect, onTestFinished } from "vitest";

/** A bot whose test channel has these groups and takes anybody's direct messages. Its model repeats each question's last word. */
export async function startCommunity(groups, { access, ...options } = {}) {
  const model = scriptedModel(({ messages }) => ({ text: `On ${messages.at(-1).text.match(/\S+$/)}` }));
  const chat = await testBot({ model, access: { dmPolicy: "open", allowFrom: ["*"], groups, ...access }, ...options });
  const releases = [];
  onTestFinished(async () => {
    for (const release of releases) release();
    await chat.stop();
  });

  return {
    ...chat,
    model,
    /** Holds the model's next answer back. Returns what lets it go. */
    hold(step = { text: "Held." }) {
      model.script.push({ ...step, after: new Promise((resolve) => releases.push(resolve)) });
      return releases.at(-1);
    },
    untilAsked: (count) => expect.poll(() => model.requests.length).toBe(count),
    texts: () => chat.sent.map(({ text }) => text),
    lastView: () => JSON.stringify(model.requests.at(-1).messages),
  };
}
