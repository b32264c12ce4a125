import { createRequire } from "node:module";
import { type DestinationStream, destination, type LevelWithSilent, type Logger, pino } from "pino";
import { NatterError } from "../errors.js";
import type { Secrets } from "./secrets.js";

export type { DestinationStream, Logger };

const MAX_UNWRITTEN_BYTES = 1 << 20;

export function createLogger(level: LevelWithSilent, secrets: Secrets, stream = standardError()): Logger {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: (line) => secrets.mask(line) },
    },
    stream,
  );
}

/** An expected fault is logged as its one sentence. Anything else is a bug, and gets its stack. */
export function logFault(log: Logger, error: unknown, doing: string): void {
  if (error instanceof NatterError) log.error({ code: error.code }, error.message);
  // Only the stack is logged: an SDK's error may carry the request, which holds people's messages.
  else log.error({ stack: error instanceof Error ? error.stack : String(error) }, `Unexpected error while ${doing}.`);
}

function standardError(): DestinationStream {
  if (process.stderr.isTTY) {
    const pretty: typeof import("pino-pretty") = createRequire(import.meta.url)("pino-pretty");
    return pretty({ destination: 2, sync: true, singleLine: true, translateTime: "SYS:HH:MM:ss" });
  }
  // A log file on a full disk must not bring the bot down.
  return destination({ dest: 2, sync: true, maxLength: MAX_UNWRITTEN_BYTES }).on("error", () => {});
}
