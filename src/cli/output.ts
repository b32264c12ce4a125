import { codeOf, messageOf } from "../base/errors.js";

/** For a command whose work is what it prints. As in `natter chat | head`, the reader may leave first. */
export function endWithOutput(): void {
  process.stdout.on("error", endOnError);
}

/** For a server, which prints only the web app's link and what a plugin does. Losing those is no reason to stop. */
export function outliveOutput(): void {
  process.stdout.off("error", endOnError).on("error", () => {});
  process.stderr.on("error", () => {});
}

/** Exits once all has been written. A tool that ignored its abort signal may still hold the event loop open. */
export function exitAfterOutput(): void {
  // A write that has failed reports it only after this callback.
  process.stdout.write("", () => setImmediate(() => process.exit()));
}

function endOnError(error: Error): void {
  if (codeOf(error) === "EPIPE") process.exit();
  console.error(`Cannot write to standard output (${messageOf(error)}).`);
  process.exit(1);
}
