import { NatterError } from "../errors.js";
import type { Setup } from "../parts.js";
import { localTime } from "../runtime/time.js";
import { describeWhen } from "../schedule/jobs.js";
import { readBeats } from "../schedule/runs.js";
import { heartbeatId, loadSchedule } from "../schedule/schedules.js";
import { type CommonFlags, withStore } from "./context.js";
import { describeRun, runNow } from "./runs.js";

const SHOWN_BEATS = 20;
const NOT_STARTED = "its heartbeat begins when the bot is next started";

type Flags = CommonFlags & { agent?: string };

export function run(flags: Flags): Promise<void> {
  return withStore(flags, async (store, setup) => {
    const beats = beatingAgents(setup, flags).map(async (agentId) =>
      console.log(`${agentId}: ${(await runNow(store, heartbeatId(agentId))) ?? NOT_STARTED}`),
    );
    await Promise.all(beats);
  });
}

export function last(flags: Flags & { all?: boolean }): Promise<void> {
  return withStore(flags, async (store, setup) => {
    for (const agentId of beatingAgents(setup, flags)) {
      const id = heartbeatId(agentId);
      const [schedule, beats] = await Promise.all([loadSchedule(store, id), readBeats(store, id)]);
      console.log(`${agentId}: ${schedule ? describeWhen(schedule, setup.timeZone) : NOT_STARTED}`);

      if (beats.length === 0) console.log("  No beats yet.");
      for (const beat of flags.all ? beats : beats.slice(-SHOWN_BEATS)) {
        console.log(`  ${localTime(beat.atMs, setup.timeZone)}  ${describeRun(beat)}`);
      }
    }
  });
}

function beatingAgents({ agents }: Setup, { agent: named }: Flags): string[] {
  const ids = [...agents.byId.values()].filter(({ heartbeat }) => heartbeat).map(({ id }) => id);
  const chosen = ids.filter((id) => named === undefined || id === named);
  if (chosen.length > 0) return chosen;

  const message =
    ids.length > 0
      ? `There is no agent "${named}" with a heartbeat. Use one of ${ids.join(", ")}.`
      : "Heartbeats are off. Set agents.defaults.heartbeat.every to an interval such as 30m.";
  throw new NatterError(message, { code: "no_heartbeat" });
}
