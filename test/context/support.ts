import { join } from "node:path";
import { spaceName } from "../../src/state/files/paths.js";

export const systemOf = ({ body }) => body.messages[0].content;
export const sentIn = ({ body }) => JSON.stringify(body);
export const isSummary = (request) => systemOf(request).startsWith("You summarize");
export const defaults = (settings) => ({ agents: { defaults: settings } });
export const withWindow = (contextWindow) => ({
  models: { providers: { mock: { models: [{ id: "smart", contextWindow }] } } },
});
export const skill = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\nSteps of ${name}.\n`;
export const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
export const day = (ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10);

export const spaceOf = (chat, kind, id) =>
  join(chat.stateDir, "spaces", spaceName(`main:telegram:default:${kind}:${id}`));

/** Has the model call a tool, and gives the result that it got. */
export async function callTool(chat, name, input, options) {
  chat.model.script.push({ calls: [{ name, input }] }, { text: "Done." });
  await chat.say(options?.chat ? "@test_bot go" : "go", options);
  return chat.lastRequest().body.messages.at(-1).content;
}
