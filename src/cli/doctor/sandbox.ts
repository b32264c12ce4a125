import { probeSandbox, workingBubblewrap } from "../../agent/tools/run/probe.js";
import { type Check, ok, problem } from "./check.js";

export const checkSandbox: Check = async ({ setup: { config, env } }) => {
  const { sandbox } = config.tools;
  if (sandbox.for === "nobody") return [];
  const obstacle = await probeSandbox(sandbox, env);
  if (!obstacle)
    return [ok(`${workingBubblewrap(sandbox, env)} works, and ${sandbox.for ?? "owners"} can use \`run\`.`)];
  return [sandbox.for ? problem(`The sandbox cannot work: ${obstacle}.`) : ok(`The tool \`run\` is off: ${obstacle}.`)];
};
