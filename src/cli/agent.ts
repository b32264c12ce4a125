import { randomUUID } from "node:crypto";
import { NatterError } from "../base/errors.js";
import { inert } from "../base/text.js";
import { isBlank } from "../chat/directives/scan.js";
import type { Params } from "../server/api/protocol.js";
import type { TurnReport } from "../server/api/shapes.js";
import { joinRunningBot, stateDirOf, stopSignal } from "./admin.js";
import type { CommonFlags } from "./context.js";

type Run = Params<"agent.run">;
type AgentFlags = CommonFlags & Omit<Run, "sessionId"> & { sessionId?: string; json?: boolean };

/** Runs one turn. The answer goes to standard output as the model wrote it, and all else to standard error. */
export async function agent(flags: AgentFlags): Promise<void> {
  const { sessionId = randomUUID(), message, thinking, model } = flags;
  try {
    if (isBlank(message)) throw new NatterError("--message is empty.", { code: "bad_flag" });
    if (isBlank(sessionId)) throw new NatterError("--session-id is empty.", { code: "bad_flag" });

    const { remarks, ...result } = await requestTurn(flags, { sessionId, message, thinking, model });
    for (const remark of remarks) console.error(inert(remark));
    if (flags.json) console.log(JSON.stringify({ ...result, sessionId }));
    else if (result.text) console.log(process.stdout.isTTY ? inert(result.text) : result.text);
    if (!result.ok) process.exitCode = 1;
  } catch (error) {
    if (flags.json && error instanceof NatterError) console.log(JSON.stringify({ ok: false, error: error.message }));
    throw error;
  }
}

async function requestTurn(flags: CommonFlags, run: Run): Promise<TurnReport> {
  const client = await joinRunningBot(await stateDirOf(flags));
  if (!client) return (await import("./agent-offline.js")).runOffline(flags, run);

  stopSignal().onabort = () => client.close(new NatterError("Stopped before the turn ended.", { code: "closed" }));
  return client.call("agent.run", run).finally(() => client.close());
}
