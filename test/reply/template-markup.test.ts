import { expect, test } from "vitest";
import { en } from "../../src/base/texts/en.js";
import { separateReasoning, separateReasoningSoFar } from "../../src/chat/reply/reasoning-tags.js";
import { startBot } from "../support/bot.js";

const JSON_CALL = '{"name": "session_status", "arguments": {}}';
const TAGGED_CALL = `<tool_call>\n${JSON_CALL}\n</tool_call>`;

const CALLS = [
  TAGGED_CALL,
  '<tool_call>{"name": "re',
  "<tool_call>\n<function=read>\n<parameter=path>\n`a\n</parameter>\n</function>\n</tool_call>",
  "<function=read>\n<parameter=path>a</parameter>\n</function>\n</tool_call>",
  "<tool_call>read<arg_key>path</arg_key><arg_value>a</arg_value></tool_call>",
  '<minimax:tool_call>\n<invoke name="read"></invoke>\n</minimax:tool_call>',
  '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read"></｜DSML｜invoke>\n</｜DSML｜function_calls>',
  "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
  "<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>",
  '<|tool_call>call:read{path:<|"|>a<|"|>}<tool_call|>',
  "[TOOL_CALLS]read[ARGS]{}",
  `<|python_tag|>${JSON_CALL}<|eom_id|>`,
  "<|start|>assistant<|channel|>commentary to=functions.read <|constrain|>json<|message|>{}<|call|>",
  `<tool_call id="1">${JSON_CALL}</tool_call>`,
  '<tool_call>read {"path": "a"}</tool_call>',
  '<tool_call>{"name": "write", "arguments": {"text": "End with </tool_call> there"}}</tool_call>',
  `<tools>\n${JSON_CALL}\n</tools>`,
  `<function-call>${JSON_CALL}</function-call>`,
  '<function name="read"><param name="path">a</param></function>',
  `<longcat_tool_call>${JSON_CALL}</longcat_tool_call>`,
  '[TOOL_CALL]\n{tool => "read"}\n[/TOOL_CALL]',
  '<|START_ACTION|>[{"tool_name": "read"}]<|END_ACTION|>',
  `<|action_start|><|plugin|>\n${JSON_CALL}<|action_end|>`,
  "<start_function_call>call:read{}<end_function_call>",
  '<｜｜DSML｜｜invoke name="read"></｜｜DSML｜｜invoke>',
  "<|channel|>commentary<|constrain|>json to=functions.read<|message|>{}<|call|>",
];

const TOKENS = [
  ["<|channel|>analysis<|message|>Hm `.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>", "Hm `."],
  ["<|channel>thought\nHm.<channel|>Yes.<turn|>", "Hm."],
  ["[THINK]Hm.[/THINK]Yes.</s>", "Hm."],
  ["<|im_start|>assistant\nYes.<|im_end|>", ""],
  ["<|begin_of_box|>Yes.<|end_of_box|><｜end▁of▁sentence｜>", ""],
  [`<think>Hm.${TAGGED_CALL}</think>Yes.<end_of_turn>`, "Hm."],
  ...["Is `<|end|>` one?", "Is </think> one?", "Is <think> one?"].map((thought) => [
    `<|channel|>analysis<|message|>${thought}<|end|><|start|>assistant<|channel|>final<|message|>Yes.`,
    thought.replace("<|end|>", ""),
  ]),
  ["<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Yes.<|END_RESPONSE|>", "Hm."],
  ["◁think▷Hm.◁/think▷Yes.", "Hm."],
  ["<unused94>thought\nHm.<unused95>Yes.<pad><unused32>", "Hm."],
  ["<bos><|start_of_role|>assistant<|end_of_role|>Yes.</end_of_turn>[|endofturn|]", ""],
];

function expectPreviewsWithin(output, answer) {
  for (let end = 0; end <= output.length; end += 1) {
    const preview = separateReasoningSoFar(output.slice(0, end)).answer;
    expect(answer.slice(0, preview.length)).toBe(preview);
  }
}

test.each(CALLS)("%j is a call, and no part of it shows, wherever the stream is cut", (call) => {
  expect(separateReasoning(`One moment.\n${call}`, { isLast: true })).toMatchObject({
    answer: "One moment.",
    hadCall: true,
  });
  expectPreviewsWithin(`One moment.\n${call}`, "One moment.");
});

test.each(TOKENS)("of %j, only the answer shows, wherever the stream is cut", (output, reasoning) => {
  expect(separateReasoning(output, { isLast: true })).toMatchObject({ answer: "Yes.", reasoning, hadCall: false });
  expectPreviewsWithin(output, "Yes.");
});

test("Harmony's analysis stays private if it never ends, and if the server drops its tokens", () => {
  expect(separateReasoning("<|channel|>analysis<|message|>Hm.", { isLast: true }).answer).toBe("");
  expect(separateReasoning("analysisWe think.assistantfinalYes.", { isLast: true }).answer).toBe("Yes.");
  expect(separateReasoningSoFar("analysisWe think.").answer).toBe("");
  expect(separateReasoningSoFar("analysis用户问").answer).toBe("");
  expect(separateReasoning("assistantanalysisHm.assistantfinalYes.", { isLast: true }).answer).toBe("Yes.");
});

test.each(["Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.", "Hm.[/THINK]Yes.", "Hm.<channel|>Yes."])(
  "in %j, the prompt opened the reasoning",
  (output) => {
    const expected = { answer: "Yes.", reasoning: "Hm.", hadOrphanClose: true };
    expect(separateReasoning(output, { isLast: true })).toMatchObject(expected);
  },
);

const BARE_CALLS = [
  `One moment.\n${JSON_CALL}\n</tool_call>`,
  `One moment. [${JSON_CALL}, ${JSON_CALL}]`,
  'One moment.\n{"type": "function", "name": "session_status", "parameters": {}}',
];

test.each(BARE_CALLS)("no preview of %j shows its JSON", (output) => {
  expectPreviewsWithin(output, "One moment.");
});

test.each([
  ...[...CALLS, ...TOKENS.map(([output]) => output)].map((markup) => `\`\`\`\n${markup}\n\`\`\``),
  "End with `<|im_end|>` or `<tool_call>{}</tool_call>`.",
  "Qwen puts calls between <tool_call> and </tool_call> tags.",
  "Models write <tool_call> tags\nwhen asked. The tag is <tool_call>.\nIt wraps a call.",
  "Mistral has [TOOL_CALLS] for calls and [THINK] for thoughts. Run it as: call <function>",
  "a <|> b, f <| x |> g and <s>old</s>",
  "analysisResult is a variable.",
])("%j stays as it is", (answer) => {
  expect(separateReasoning(answer, { isLast: true })).toMatchObject({ answer, hadCall: false });
});

test.each([`I will look.\n${TAGGED_CALL}`, JSON_CALL, `<think>${TAGGED_CALL}</think>`, ...BARE_CALLS])(
  "%j is not run, and the model is asked again, once",
  async (text) => {
    const chat = await startBot();
    chat.model.script.push({ text }, { text: "Fine." }, { text }, { text });
    expect(await chat.say("one")).toEqual(["Fine."]);
    expect(chat.lastRequest().said).toContain("It was not run");

    expect(await chat.say("two")).toEqual([en.failure.tool_call_as_text]);
    expect(chat.model.requests).toHaveLength(4);
    expect(chat.logs).toContainEqual(
      expect.objectContaining({ level: "warn", msg: expect.stringContaining("--jinja") }),
    );

    await chat.say("three");
    const history = chat.lastRequest().body.messages.slice(1);
    expect(history.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
    expect(JSON.stringify(history)).not.toMatch(/session_status|not run/);
  },
);

test("a bare call in code is an answer", async () => {
  const chat = await startBot();
  chat.model.script.push({ text: `Send \`${JSON_CALL}\`.` });
  expect(await chat.say("one")).toEqual([`Send ${JSON_CALL}.`]);
});

test("JSON that names no tool is an answer", async () => {
  const chat = await startBot();
  chat.model.script.push({ text: '{"name": "mine", "parameters": {}}' });
  expect(await chat.say("one")).toEqual(['{"name": "mine", "parameters": {}}']);
});
