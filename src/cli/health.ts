import { readFile, rename, writeFile } from "node:fs/promises";
import { codeOf, messageOf, NatterError } from "../base/errors.js";
import { pause, SECOND_MS } from "../base/time.js";

// A check runs every few seconds in every container, so it reads one file, and loads no configuration or backend.
const REPORT_EVERY_MS = 2 * SECOND_MS;
const STALE_MS = 10 * SECOND_MS;

export interface HealthFlags {
  healthFile?: string;
}

/** Writes the file now, and for as long as the process lives, again each time that `ping` comes back. */
export async function keepReporting(file: string, ping: () => Promise<void>): Promise<void> {
  const report = async () => {
    await writeFile(`${file}.tmp`, `${process.pid} ${Date.now()}`);
    await rename(`${file}.tmp`, file);
  };
  await report().catch((cause) => {
    throw new NatterError(`Cannot write the health file ${file} (${codeOf(cause)}).`, { code: "bad_flag", cause });
  });

  // A later failure shows as a stale file, which is what it is for.
  void (async () => {
    for (;;) {
      await pause(REPORT_EVERY_MS);
      await ping()
        .then(report)
        .catch(() => {});
    }
  })();
}

export async function health(flags: HealthFlags): Promise<void> {
  const healthFile = flags.healthFile || (await namedInEnvFile());
  if (!healthFile)
    throw unhealthy("Give this command and `natter start` the same NATTER_HEALTH_FILE or --health-file.");

  const report = await readFile(healthFile, "utf8").catch((error) => {
    throw unhealthy(`Natter is not running: cannot read ${healthFile} (${codeOf(error) ?? messageOf(error)}).`);
  });
  const [pid = 0, atMs = 0] = report.split(" ").map(Number);
  if (!(pid > 0 && atMs > 0)) throw unhealthy(`${healthFile} is not a health file of Natter's.`);
  if (!isAlive(pid)) throw unhealthy(`Natter is not running: process ${pid} has ended.`);

  // A report from the future was written before the clock was set back, and a sound process replaces it in seconds.
  const ageMs = Math.abs(Date.now() - atMs);
  if (ageMs > STALE_MS) {
    throw unhealthy(
      `Natter has stored nothing for ${Math.round(ageMs / SECOND_MS)} s. It is stuck, or its storage is.`,
    );
  }
  console.log("Healthy.");
}

async function namedInEnvFile(): Promise<string | undefined> {
  const { readEnvFile } = await import("../core/config/files.js");
  return (await readEnvFile(process.cwd())).NATTER_HEALTH_FILE;
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

const unhealthy = (message: string) => new NatterError(message, { code: "unhealthy" });
