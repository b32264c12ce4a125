import { NatterError } from "../../base/errors.js";

export const heartbeatsOff = () =>
  new NatterError("Heartbeats are off. Set agents.defaults.heartbeat.every to an interval such as 30m.", {
    code: "no_heartbeat",
  });
