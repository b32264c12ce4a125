import { everyToolOf, serverOf, toolName } from "../../agent/mcp/names.js";
import { untilAborted } from "../../base/abort.js";
import { didYouMean } from "../../base/did-you-mean.js";
import { messageOf, NatterError } from "../../base/errors.js";
import { type Check, ok, problem } from "./check.js";

/** Connects to each server and lists its tools. None of them is called. */
export const checkMcp: Check = async ({ setup: { config, env }, signal }) => {
  const filters = [config.tools, ...config.agents.list.flatMap(({ tools }) => tools ?? [])];
  const named = new Set(
    filters.flatMap(({ allow = [], alsoAllow = [], deny = [] }) => [allow, alsoAllow, deny].flat()),
  );

  const findings = Object.entries(config.mcp.servers).map(async ([server, settings]) => {
    try {
      const { Connection } = await import("../../agent/mcp/connection.js");
      const connection = await Connection.open(server, settings, { env, signal });
      const tools = await untilAborted(signal, connection.listTools()).finally(() => connection.close());
      const names = tools.map(({ name }) => toolName(server, name));

      // A start cannot catch these, as it does not wait for the server. A misspelt `deny` leaves the tool on.
      const unknown = [...named].filter(
        (name) => serverOf(name) === server && name !== everyToolOf(server) && !names.includes(name),
      );
      return [
        ok(`${server} answers. Tools: ${names.length}.`),
        ...unknown.map((name) =>
          problem(`An allow or deny list names "${name}", which ${server} does not have.${didYouMean(name, names)}`),
        ),
      ];
    } catch (error) {
      const isExplained = error instanceof NatterError;
      return [problem(isExplained ? error.message : `${server} would not list its tools (${messageOf(error)}).`)];
    }
  });
  return (await Promise.all(findings)).flat();
};
