import { NatterError } from "../../base/errors.js";
import { describeWhen } from "../../chat/schedule/jobs.js";
import type { Parts } from "../../chat/services.js";
import { readBeats } from "../../state/schedules/runs.js";
import { heartbeatId, loadSchedule } from "../../state/schedules/schedules.js";
import type { Handlers } from "../api/dispatch.js";
import { heartbeatsOff } from "./heartbeats-off.js";
import { runNow, toRunRow } from "./runs.js";

const NOT_STARTED = "its heartbeat begins when the bot is next started";

export const HEARTBEAT: Handlers<"heartbeat.list" | "heartbeat.run"> = {
  async "heartbeat.list"({ parts }, { agent }) {
    const rows = beatingAgents(parts, agent).map(async (agentId) => {
      const id = heartbeatId(agentId);
      const [schedule, beats] = await Promise.all([loadSchedule(parts.store, id), readBeats(parts.store, id)]);
      const when = schedule ? describeWhen(schedule, parts.timeZone) : NOT_STARTED;
      const rows = await Promise.all(beats.map((beat) => toRunRow(parts.store, id, beat)));
      return { agentId, when, dueAtMs: schedule?.dueAtMs, beats: rows };
    });
    return { heartbeats: await Promise.all(rows), timeZone: parts.timeZone };
  },

  async "heartbeat.run"(call, { agent }) {
    const runs = beatingAgents(call.parts, agent).map(async (agentId) => ({
      agentId,
      ...(await runNow(call, heartbeatId(agentId), NOT_STARTED)),
    }));
    if (runs.length === 0) throw heartbeatsOff();
    return { runs: await Promise.all(runs) };
  },
};

function beatingAgents({ agents }: Pick<Parts, "agents">, named: string | undefined): string[] {
  const ids = [...agents.byId.values()].filter(({ heartbeat }) => heartbeat).map(({ id }) => id);
  if (named === undefined || ids.length === 0) return ids;
  if (ids.includes(named)) return [named];
  throw new NatterError(`There is no agent "${named}" with a heartbeat. Use one of ${ids.join(", ")}.`, {
    code: "no_heartbeat",
  });
}
