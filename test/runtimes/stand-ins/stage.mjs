// What the stand-ins share: the test's script, a record of each run, and sessions that outlive the process.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const at = (...names) => join(dirname(process.argv[1]), ...names);

export const args = process.argv.slice(2);
export const isSignedOut = existsSync(at("signed-out"));
export const isOld = existsSync(at("old"));
export const print = (event) => console.log(JSON.stringify(event));

export function die(message, status = 1) {
  console.error(message);
  process.exit(status);
}

export function must(condition, what) {
  if (!condition) die(`The stand-in refuses this: ${what}`, 2);
}

export const hasSession = (id) => existsSync(at("sessions", id));

export function newSession() {
  const id = randomUUID();
  mkdirSync(at("sessions", id), { recursive: true });
  return id;
}

/** What a session remembers of its instructions. With a text, it remembers that from now on. */
export function recorded(id, instructions) {
  if (instructions !== undefined) writeFileSync(at("sessions", id, "instructions"), instructions);
  return readFileSync(at("sessions", id, "instructions"), "utf8");
}

/** Records the run, and plays the next script through `voice`. With no script left, it echoes the prompt's last line. */
export async function perform(run, voice) {
  const [steps = [{ text: `echo: ${run.prompt.split("\n").at(-1)}` }], ...rest] = JSON.parse(
    readFileSync(at("script.json"), "utf8"),
  );
  writeFileSync(at("script.json"), JSON.stringify(rest));
  const { env, pid } = process;
  appendFileSync(at("runs.jsonl"), `${JSON.stringify({ ...run, args, env, pid, cwd: process.cwd() })}\n`);

  for (const step of steps) {
    if (step.reasoning) voice.reasoning(step.reasoning);
    if (step.text) voice.text(step.text);
    if (step.command) voice.command({ id: randomUUID(), output: "", ...step });
    if (step.delegate) voice.delegate();
    if (step.raw) console.log(typeof step.raw === "string" ? step.raw : JSON.stringify(step.raw));
    if (step.until) while (!existsSync(at(step.until))) await sleep(5);
    while (step.babble) await sleep(20, voice.nothing());
    if (step.hang) await hang();
    if (step.exit) die("Segmentation fault", step.exit);
    if (step.fail) return step.fail;
  }
}

/** Both it and its child ignore a polite request to stop. */
async function hang() {
  process.on("SIGTERM", () => {});
  const child = spawn("/bin/sh", ["-c", "trap '' TERM; echo; exec /bin/sleep 120"]);
  await new Promise((resolve) => child.stdout.once("data", resolve));
  appendFileSync(at("hanging.jsonl"), `${process.pid}\n${child.pid}\n`);
  await sleep(120_000);
}
