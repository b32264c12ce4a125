import { createBot } from "natter";
import { expect, test } from "vitest";
import { readHeartbeatAnswer } from "../../src/agent/context/control-tokens.js";
import { readDuration } from "../../src/base/duration.js";
import { nextDueMs, readCron, readMoment, shortestGapMs } from "../../src/base/timing.js";
import { hasContent } from "../../src/chat/schedule/heartbeat.js";

const long = "x".repeat(301);

test.each([
  ["HEARTBEAT_OK", ""],
  ["**HEARTBEAT_OK**.", ""],
  ["`HEARTBEAT_OK` all quiet", ""],
  ["All quiet. NO_REPLY", ""],
  [`HEARTBEAT_OK ${long.slice(1)}`, ""],
  [`HEARTBEAT_OK ${long}`, long],
  [`${long}\n\n__HEARTBEAT_OK__`, long],
  ["Not HEARTBEAT_OK today", "Not HEARTBEAT_OK today"],
  ["HEARTBEAT_OKAY", "HEARTBEAT_OKAY"],
  ["See MY_HEARTBEAT_OK", "See MY_HEARTBEAT_OK"],
])("a heartbeat's answer %#", (answer, alert) => expect(readHeartbeatAnswer(answer, 300)).toBe(alert));

test.each([
  ["# A\n\n## B\n- \n* [ ]\n1.\n---\n<!-- a\nb -->", false],
  ["# A\n- [ ] call Ann", true],
  ["#urgent", true],
  ["<!-- a --> look", true],
])("the checklist %j", (text, expected) => expect(hasContent(text)).toBe(expected));

test("lengths of time and moments", () => {
  expect(["45s", "1h30m", "1.5h", "2", 2, "0m"].map(readDuration)).toEqual([45e3, 54e5, 54e5, 12e4, 12e4, 0]);
  const read = (text) => new Date(readMoment(text, "Europe/Berlin", Date.parse("2027-01-01T00:00Z"))).toISOString();
  expect(["2027-07-01 09:00", "2027-07-01T09:00Z", "2027-07-01T09:00:00+03:30", "20m"].map(read)).toEqual([
    "2027-07-01T07:00:00.000Z",
    "2027-07-01T09:00:00.000Z",
    "2027-07-01T05:30:00.000Z",
    "2027-01-01T00:20:00.000Z",
  ]);
});

test.each([
  ["30 2,14 * * *", "2027-03-27T23:00Z", ["01:00", "12:30", "00:30"]],
  ["30 2,14 * * *", "2027-10-30T23:00Z", ["00:30", "13:30", "01:30"]],
  ["0 1-3 * * *", "2027-10-30T22:30Z", ["23:00", "00:00", "02:00"]],
  ["30 * * * *", "2027-10-30T23:45Z", ["00:30", "01:30", "02:30"]],
])("in Berlin, %s is neither dropped nor doubled by the change of clocks after %s", (cron, from, utcTimes) => {
  const timing = readCron(cron, "Europe/Berlin");
  let atMs = Date.parse(from);
  const next = () => new Date((atMs = nextDueMs(timing, atMs))).toISOString().slice(11, 16);
  expect(utcTimes.map(next)).toEqual(utcTimes);
});

test("a change of clocks does not make a weekly job too frequent for a limit of a week", () => {
  expect(shortestGapMs(readCron("0 9 * * 1", "Europe/Berlin"))).toBe(readDuration("7d"));
});

test.each([
  [{ every: "soon" }, 'heartbeat.every: "soon" is not a length of time'],
  [{ every: -5 }, 'heartbeat.every: "-5" is not a length of time'],
  [{ every: "0.1s" }, "must be between a second and ten years"],
  [{ cron: "every day" }, 'heartbeat.cron: "every day" is not cron text'],
  [{ every: "1h", cron: "0 9 * * *" }, "has every and cron"],
  [{ activeHours: { start: "9am", end: "17:00" } }, "activeHours.start: must be a time of day"],
  [{ activeHours: { start: "09:00", end: "09:00" } }, "holds no time"],
  [{ activeHours: { start: "09:00", end: "17:00", timezone: "Berlin" } }, "timezone: is not a time zone"],
  [{ target: "dsk", to: "1" }, 'heartbeat.target: there is no channel "dsk". Did you mean "desk"?'],
  [{ target: "desk" }, "a channel also needs to"],
  [{ to: "1" }, "heartbeat.to: needs a channel as the target"],
  [{ target: "desk", to: "1", accountId: "work" }, 'there is no account "work"'],
  [{ model: "nobody/small" }, 'heartbeat.model: there is no provider "nobody"'],
  [{ prompt: "/think big" }, 'heartbeat.prompt: Unrecognized thinking level "big"'],
])("%j stops the start", (heartbeat, cause) => {
  const options = { channels: [{ id: "desk" }], env: {}, config: { agents: { defaults: { heartbeat } } } };
  expect(() => createBot(options)).toThrow(cause);
});
