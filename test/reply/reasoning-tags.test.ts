import fc from "fast-check";
import { expect, test } from "vitest";
import { readControlTokens, withoutControlTokensSoFar } from "../../src/agent/context/control-tokens.js";
import { separateReasoning, separateReasoningSoFar } from "../../src/chat/reply/reasoning-tags.js";
import { readReply } from "../../src/models/providers/wire/chat-reply.js";

test.each([
  ["<think>a</think>b", "b", "a"],
  ["b<think>a", "b", "a"],
  ["<think>b", "b", ""],
  ["a</think>b", "b", "a"],
  ["b</think> ", "b", ""],
  ["<THINKING>a</Thinking>\n\nb", "b", "a"],
  ['<mm:thought depth="2">a</mm:thought>b', "b", "a"],
  ["<think>a<think>c</think>d</think>b", "b", "acd"],
  ["<think>a</think>b<think>c</think>d", "bd", "a\n\nc"],
  ["<think/>b", "b", ""],
  ["<think>a</think>", "", "a"],
  ["use `<think>` and `</think>`", "use `<think>` and `</think>`", ""],
  ["<think>a</think>```\n<think>x</think>\n```", "```\n<think>x</think>\n```", "a"],
  ["<think>`</think>` closes it</think>b", "b", "`</think>` closes it"],
  ["<think>a ` c</think>use `x`", "use `x`", "a ` c"],
  ["<think>\n```js\nunclosed</think>b", "b", "```js\nunclosed"],
  ["<thinker>a</thinker> < think", "<thinker>a</thinker> < think", ""],
])("%j answers %j", (output, answer, reasoning) => {
  expect(separateReasoning(output, { isLast: true })).toMatchObject({ answer, reasoning });
});

test("reasoning that never closes stays hidden if something else will be sent", () => {
  expect(separateReasoning("<think>a", { isLast: false })).toMatchObject({ answer: "", reasoning: "a" });
});

const text = (...words) =>
  fc.array(fc.constantFrom(...words, " ", "\n", "\n\n", "<", "1 > 0")).map((all) => all.join(""));
const thought = fc
  .tuple(fc.constantFrom("think", "THINKING", "x:thought"), fc.constantFrom("", ' a="b"'), text("§", "`</think>`§"))
  .map(([name, attributes, content]) => ({ written: `<${name}${attributes}>§${content}</${name}>`, shown: "" }));
const visible = text("word.", "`<think>` ", "\n```\n</think>\n```\n").map((written) => ({ written, shown: written }));
const output = fc.array(fc.oneof(thought, visible), { maxLength: 6 });

test("however the stream is cut, the answer is the same and no preview shows reasoning or part of a tag", async () => {
  await fc.assert(
    fc.asyncProperty(output, fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1 }), async (parts, sizes) => {
      const whole = parts.map(({ written }) => written).join("");
      const expected = parts.map(({ shown }) => shown).join("");
      async function chunks(onChunk) {
        for (let at = 0, i = 0; at < whole.length; at += sizes[i++ % sizes.length]) {
          onChunk({ choices: [{ delta: { content: whole.slice(at, at + sizes[i % sizes.length]) } }] });
        }
        onChunk({ choices: [{ finish_reason: "stop" }] });
      }

      let soFar = "";
      const reply = await readReply(chunks, ({ text }) => {
        soFar += text;
        const preview = separateReasoningSoFar(soFar).answer.trim();
        expect(expected.trim().slice(0, preview.length)).toBe(preview);
      });
      expect(separateReasoning(reply.text, { isLast: true }).answer.trim()).toBe(expected.trim());
    }),
  );
});

test("with stray backticks and tags anywhere, no preview shows what ends up as tagged reasoning", () => {
  const soup = fc.array(fc.constantFrom("<think>§", "§</think>", "`", "```", "\n", "\n\n", "a", " "), {
    maxLength: 14,
  });
  fc.assert(
    fc.property(soup, (pieces) => {
      const whole = pieces.join("");
      const final = separateReasoning(whole, { isLast: false });
      fc.pre(!final.hadOrphanClose);
      const count = (text) => text.split("§").length;
      for (let end = 0; end <= whole.length; end += 1) {
        expect(count(separateReasoningSoFar(whole.slice(0, end)).answer)).toBeLessThanOrEqual(count(final.answer));
      }
    }),
  );
});

test.each([
  ["[[reply_to_current]] Hi", { text: "Hi", replyTo: "current" }],
  ["Hi [[ reply_to: 42 ]]", { text: "Hi", replyTo: { id: "42" } }],
  ["Write `[[reply_to_current]]`", { text: "Write `[[reply_to_current]]`" }],
  ["NO_REPLY", { text: "" }],
  ["**NO_REPLY**.", { text: "" }],
  ["Done.\nNO_REPLY", { text: "Done." }],
  ["NO_REPLY Done.", { text: "Done." }],
  ["[[reply_to_current]]\nNO_REPLY Done.", { text: "Done.", replyTo: "current" }],
  ["Send NO_REPLY to stay silent", { text: "Send NO_REPLY to stay silent" }],
])("the control tokens of %j", (answer, directed) => {
  expect(readControlTokens(answer)).toEqual(directed);
});

test.each(["[[reply_to_current]] hello", "hello [[reply_to:12]]", "NO_REPLY", "**NO_REPLY**", "hello\nNO_REPLY"])(
  "no preview of %j shows part of a token",
  (answer) => {
    for (let end = 0; end <= answer.length; end += 1) {
      expect("hello".startsWith(withoutControlTokensSoFar(answer.slice(0, end))), answer.slice(0, end)).toBe(true);
    }
  },
);
