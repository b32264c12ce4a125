import { DAY_MS } from "../../base/time.js";
import { declareKind } from "../kinds.js";

/** A job, which is its maker's, or an agent's heartbeat, which is nobody's. */
export const scheduleKey = declareKind({
  pattern: "schedule:{id}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: {
    key(_, { schedule }) {
      const person: string | undefined = schedule && JSON.parse(schedule).task.person;
      return person ? { person } : undefined;
    },
    alongside: ({ id }) => [
      { op: "unindex", index: schedulesKey(), member: id },
      { op: "delete", record: scheduleStateKey({ id }) },
    ],
  },
});

/** The ids of all schedules, the next one first. */
export const schedulesKey = declareKind({ pattern: "schedules", shape: "index", owner: "bot", lifetime: "permanent" });

export const heartbeatsKey = declareKind({
  pattern: "heartbeats",
  shape: "index",
  owner: "bot",
  lifetime: "permanent",
});

export const jobsKey = declareKind({
  pattern: "jobs:{person}",
  shape: "index",
  owner: "person",
  lifetime: "permanent",
  erase: { key: ({ person }) => ({ person }) },
});

/** The id of the job that a person added last. */
export const latestJobKey = declareKind({
  pattern: "latest-job:{person}",
  shape: "record",
  owner: "person",
  lifetime: "permanent",
  erase: { key: ({ person }) => ({ person }) },
});

/** Changes that the alarms have yet to follow. This is how a running bot learns what an admin command stored. */
export const scheduleChangesKey = declareKind({
  pattern: "schedule-changes",
  shape: "index",
  owner: "bot",
  lifetime: "until_done",
});

/** How a schedule's runs have gone. It names nobody. It expires, as a run may end after its schedule is gone. */
export const scheduleStateKey = declareKind({
  pattern: "schedule-state:{id}",
  shape: "record",
  owner: "bot",
  lifetime: { ttlMs: 40 * DAY_MS },
});

/** The outcomes of a heartbeat's latest runs. */
export const beatsKey = declareKind({ pattern: "beats:{id}", shape: "log", owner: "bot", lifetime: "permanent" });
