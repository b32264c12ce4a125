import { setFlagsFromString } from "node:v8";
import { SECOND_MS } from "../base/time.js";

// Once a flag has changed, V8 refuses the compiled code that Node ships for its own modules. A start loads most of them.
const AFTER_START_MS = 3 * SECOND_MS;

/** Fits V8 to a server whose work is short and spread over much code. Only a process that is Natter's own may call this. */
export function tuneEngine(): void {
  // Where memory is plentiful, V8 otherwise lets the heap reach four times what is live before it collects.
  const flags = ["--heap-growing-percent=50"];
  // Node 20 optimizes code so soon that, for the first thousands of turns, compiling costs more than it saves.
  if (process.versions.v8.startsWith("11.")) flags.push("--interrupt-budget=600000");

  setTimeout(() => {
    for (const flag of flags) setFlagsFromString(flag);
  }, AFTER_START_MS).unref();
}
