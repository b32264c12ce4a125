export const call = (name, input = {}) => ({ calls: [{ name, input }] });

export const toolsIn = ({ body }) => (body.tools ?? []).map((tool) => tool.function.name);

export const resultsIn = ({ body }) =>
  body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

/** Has the model call one tool, and resolves with what it got back. */
export async function use(chat, name, input, options) {
  chat.model.script.unshift(call(name, input));
  await chat.say("go", options);
  return resultsIn(chat.lastRequest()).at(-1);
}
