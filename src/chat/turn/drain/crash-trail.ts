import { AsyncResource, createHook, executionAsyncResource } from "node:async_hooks";
import { createHash, randomUUID } from "node:crypto";
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS } from "../../../base/time.js";
import { CRASHES } from "../../../state/files/paths.js";

/** What a process was doing as it died, as one turn sees it. `exited` is by an uncaught error or `process.exit`. */
export type LastSeen = "exited" | "running" | "another" | "idle";

interface Followed {
  id: string;
  hasEnded: boolean;
}

const LINE_LENGTH = 80;

const idOf = (session: string) => createHash("sha256").update(session).digest("hex");

/**
 * Keeps a file that names the turn whose code this process is running at this instant. A turn that waits still runs
 * code, such as a provider's, and a commit would be too slow to mark each callback of it.
 *
 * - The file names a turn before any of its callbacks runs, and nobody once the event loop has come round.
 * - While no turn is followed there is no file and no hook, so ordinary turns pay nothing.
 * - The file is only evidence. If it cannot be written or read, nobody is blamed and the turn goes on.
 */
export class CrashTrail {
  readonly name = randomUUID();
  readonly #folder: string;
  readonly #owners = new WeakMap<object, Followed>();
  readonly #hook = createHook({
    init: (_id, _type, _trigger, resource) => {
      const owner = this.#owner();
      if (owner) this.#owners.set(resource, owner);
    },
    before: () => this.#noteRunning(),
  });
  #followedCount = 0;
  #file: number | undefined;
  #line = "";
  #clearing: NodeJS.Immediate | undefined;

  constructor(stateDir: string) {
    this.#folder = join(stateDir, CRASHES);
  }

  /** Reads the file that another process kept under this name. */
  lastSeen(name: string, session: string): LastSeen {
    const [id, state] = (orNothing(() => readFileSync(join(this.#folder, name), "utf8")) ?? "").trim().split(" ");
    if (!id) return "idle";
    if (id !== idOf(session)) return "another";
    return state === "exited" ? "exited" : "running";
  }

  /** Runs the work, and takes each callback that it leads to for that session's turn, until the work ends. */
  async follow<T>(session: string, work: () => Promise<T>): Promise<T> {
    if (this.#followedCount++ === 0) this.#open();
    const followed = { id: idOf(session), hasEnded: false };
    const scope = new AsyncResource("Turn");
    this.#owners.set(scope, followed);
    try {
      return await scope.runInAsyncScope(work);
    } finally {
      followed.hasEnded = true;
      if (--this.#followedCount === 0) this.#close();
    }
  }

  #owner(): Followed | undefined {
    const owner = this.#owners.get(executionAsyncResource());
    return owner?.hasEnded ? undefined : owner;
  }

  #noteRunning(): void {
    const owner = this.#owner();
    this.#write(owner?.id ?? "");
    if (!owner) return;
    this.#clearing ??= setImmediate(() => {
      this.#clearing = undefined;
      this.#write("");
    });
  }

  readonly #noteExit = (): void => {
    const owner = this.#owner();
    if (owner) this.#write(`${owner.id} exited`);
  };

  #write(line: string): void {
    const file = this.#file;
    if (line === this.#line || file === undefined) return;
    this.#line = line;
    orNothing(() => writeSync(file, line.padEnd(LINE_LENGTH), 0));
  }

  #open(): void {
    this.#line = "";
    this.#file = orNothing(() => {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      return openSync(join(this.#folder, this.name), "w", 0o600);
    });
    orNothing(() => this.#removeOldFiles());
    this.#hook.enable();
    process.on("exit", this.#noteExit);
  }

  #close(): void {
    this.#hook.disable();
    process.off("exit", this.#noteExit);
    const file = this.#file;
    this.#file = undefined;
    if (file !== undefined) orNothing(() => closeSync(file));
    orNothing(() => rmSync(join(this.#folder, this.name)));
  }

  /** Many turns read a dead process's file, so none of them can remove it. */
  #removeOldFiles(): void {
    for (const path of readdirSync(this.#folder).map((name) => join(this.#folder, name))) {
      if (Date.now() - statSync(path).mtimeMs > DAY_MS) rmSync(path);
    }
  }
}

function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
