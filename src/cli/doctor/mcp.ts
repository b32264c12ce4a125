import { takesLogin } from "../../agent/mcp/config.js";
import { everyToolOf, serverOf, toolName } from "../../agent/mcp/names.js";
import { untilAborted } from "../../base/abort.js";
import { didYouMean } from "../../base/did-you-mean.js";
import { messageOf, NatterError } from "../../base/errors.js";
import { createLogger } from "../../base/logging/logger.js";
import { isUnused, openBackend } from "../../storage/open.js";
import { type Check, ok, type Patient, problem } from "./check.js";

/** Connects to each server and lists its tools. None of them is called. */
export const checkMcp: Check = async (patient) => {
  const { setup, secrets, signal } = patient;
  const { config, env } = setup;
  const backend = await openLogins(patient);
  const vault = { store: backend?.store, secrets };
  const filters = [config.tools, ...config.agents.list.flatMap(({ tools }) => tools ?? [])];
  const named = new Set(
    filters.flatMap(({ allow = [], alsoAllow = [], deny = [] }) => [allow, alsoAllow, deny].flat()),
  );

  const findings = Object.entries(config.mcp.servers).map(async ([server, settings]) => {
    try {
      const { Connection } = await import("../../agent/mcp/connection.js");
      const tools = await Connection.listOnce(server, settings, { env, signal, vault });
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
  return (await Promise.all(findings).finally(backend?.close)).flat();
};

/** Opening a database that is not there would make one. A store that will not open is the store check's to report. */
async function openLogins({ setup, secrets, signal }: Patient) {
  if (!Object.values(setup.config.mcp.servers).some(takesLogin) || isUnused(setup)) return undefined;
  const opening = openBackend(setup, { log: createLogger("silent", secrets), exclusive: false });
  return untilAborted(signal, opening).catch(() => undefined);
}
