import { expect, test } from "vitest";
import { withNewestImages } from "../../src/models/providers/images.js";
import { estimateMessages } from "../../src/models/providers/tokens.js";
import { ADAPTERS, ask, modelFrom, startStrict, vendorsAt } from "../support/vendors.js";

/** One user message for each count, with that many images, which are numbered throughout. */
function history(counts) {
  let number = 0;
  const image = () => ({ name: `photo ${number++}`, mediaType: "image/jpeg" });
  const answer = { role: "assistant", text: "Nice.", toolCalls: [] };
  return counts
    .flatMap((length) => [answer, { role: "user", text: "Look.", images: Array.from({ length }, image) }])
    .slice(1);
}
const singles = (count) => Array(count).fill(1);

test.each(ADAPTERS)(
  "%s answers after 105 images, and is sent the newest and a line for each other",
  async (_, ref, params) => {
    const strict = await startStrict();
    await ask(modelFrom(ref, vendorsAt(strict.url)), { messages: history(singles(105)), params });
    const body = JSON.stringify(strict.requests[0].body);
    expect([89, 90, 104].map((number) => body.includes(btoa(`photo ${number}`)))).toEqual([false, true, true]);
    expect(body.match(/left out/g)).toHaveLength(90);
  },
);

test.each([
  [singles(20), 20],
  [singles(21), 11],
  [singles(30), 20],
  [singles(31), 11],
  [[6, 15, 0], 15],
  [[3, 25], 20],
])("of the images %j, the last %i are kept", (counts, kept) => {
  const imagesIn = (messages) => messages.flatMap(({ images = [] }) => images);
  const messages = history(counts);
  expect(imagesIn(withNewestImages(messages))).toEqual(imagesIn(messages).slice(-kept));
});

test("between drops, a request starts as the one before did", () => {
  const before = withNewestImages(history(singles(21)));
  expect(withNewestImages(history(singles(30))).slice(0, before.length)).toEqual(before);
});

test("an estimate counts the images that are sent", () => {
  const extraFor = (count) => estimateMessages(history([count])) - estimateMessages(history([0]));
  expect([extraFor(1), extraFor(50)]).toEqual([1600, 32_000]);
});
