import { localTime } from "../base/time.js";
import { heartbeatsOff } from "../server/admin/heartbeats-off.js";
import { operate } from "./admin.js";
import type { CommonFlags } from "./context.js";

const SHOWN_BEATS = 20;

type Flags = CommonFlags & { agent?: string };

export async function run(flags: Flags): Promise<void> {
  const { runs } = await operate(flags, "heartbeat.run", { agent: flags.agent });
  for (const { agentId, summary } of runs) console.log(`${agentId}: ${summary}`);
  if (runs.some(({ failed }) => failed)) process.exitCode = 1;
}

export async function last(flags: Flags & { all?: boolean }): Promise<void> {
  const { heartbeats, timeZone } = await operate(flags, "heartbeat.list", { agent: flags.agent });
  if (heartbeats.length === 0) throw heartbeatsOff();

  for (const { agentId, when, beats } of heartbeats) {
    console.log(`${agentId}: ${when}`);
    if (beats.length === 0) console.log("  No beats yet.");
    for (const { atMs, summary } of flags.all ? beats : beats.slice(-SHOWN_BEATS)) {
      console.log(`  ${localTime(atMs, timeZone)}  ${summary}`);
    }
  }
}
