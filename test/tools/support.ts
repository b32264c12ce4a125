import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { FolderSpace } from "../../src/agent/space/space.js";
import { Toolbox } from "../../src/agent/tools/toolbox.js";
import { scratchFolder } from "../support/scratch.js";

export const call = (name, input = {}) => ({ calls: [{ name, input }] });

/** The tool results in the model's latest request. */
export const results = ({ model }) =>
  model.requests
    .at(-1)
    .body.messages.filter(({ role }) => role === "tool")
    .map(({ content }) => content);

export const offered = ({ model }) => model.requests.at(-1).body.tools.map((tool) => tool.function.name);

/** Runs tools through a toolbox, in a space of a scratch folder. A `name` of `null` is the workspace. */
export function bench(tools, files = {}, { name = null, workspace = "workspace" } = {}) {
  const folder = scratchFolder({ "workspace/.keep": "", ...files });
  const space = new FolderSpace({ name, workspace: join(folder, workspace), stateDir: join(folder, "state") });
  const run = async (tool, input, { isApproved = true, ...context } = {}) => {
    const prepared = new Toolbox(tools).prepare({ id: "1", name: tool, arguments: JSON.stringify(input) }, {});
    const signal = new AbortController().signal;
    return (
      await prepared.run({ space, signal, maxResultChars: 16_000, maxResultTokens: 30_000, ...context }, { isApproved })
    ).text;
  };
  return { run, folder, link: (from, to) => symlinkSync(join(folder, to), join(folder, from)) };
}
