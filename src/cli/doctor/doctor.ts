import type { Loaded } from "../../app/setup/load.js";
import { messageOf } from "../../base/errors.js";
import type { Secrets } from "../../base/logging/secrets.js";
import { SECOND_MS } from "../../base/time.js";
import { checkChannels } from "./channels.js";
import { type Check, type Finding, ok, problem } from "./check.js";
import { checkConfiguration } from "./configuration.js";
import { checkCredentials } from "./credentials.js";
import { checkStateFolder, checkWorkspaces } from "./folders.js";
import { checkMcp } from "./mcp.js";
import { checkProxy } from "./proxy.js";
import { checkSandbox } from "./sandbox.js";
import { checkStore } from "./store.js";

export const TIME_LIMIT_MS = 20 * SECOND_MS;

/** By heading, in the order that they are shown. */
const CHECKS: Record<string, Check> = {
  Configuration: checkConfiguration,
  Proxy: checkProxy,
  Models: checkCredentials,
  Channels: checkChannels,
  "MCP servers": checkMcp,
  "State folder": checkStateFolder,
  Workspace: checkWorkspaces,
  Sandbox: checkSandbox,
  Store: checkStore,
};

/** One at a time, as a fix may change what a later check finds. */
export async function* examine(
  loaded: Loaded,
  { secrets, fix }: { secrets: Secrets; fix?: boolean },
): AsyncGenerator<{ heading: string; findings: Finding[] }> {
  for (const [heading, check] of Object.entries(CHECKS)) {
    const findings: Finding[] = [];
    try {
      for (const finding of await check({ ...loaded, secrets, signal: AbortSignal.timeout(TIME_LIMIT_MS) })) {
        findings.push(fix ? await mend(finding) : finding);
      }
    } catch (error) {
      findings.push(problem(messageOf(error)));
    }
    if (findings.length > 0) yield { heading, findings };
  }
}

async function mend(finding: Finding): Promise<Finding> {
  try {
    return finding.fix ? ok(`Fixed: ${await finding.fix()}`) : finding;
  } catch (error) {
    return problem(`${finding.text} It could not be fixed (${messageOf(error)}).`);
  }
}
