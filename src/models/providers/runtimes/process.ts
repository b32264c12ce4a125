import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inheritedVariables, watchGroup } from "../../../base/children.js";
import { messageOf } from "../../../base/errors.js";
import { linesOf } from "../../../base/lines.js";
import { SECOND_MS, waitAtMost } from "../../../base/time.js";
import type { Env } from "../../../core/config/environment.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import type { ProgramId } from "../../config.js";
import type { ProgramEvent, ProgramRun } from "./driver.js";

const EXIT_GRACE_MS = 2 * SECOND_MS;
const MAX_STDERR_CHARS = 500;

/** Where the programs keep their logins. No key is among these. */
const LOGIN_VARIABLES =
  /^(DBUS_SESSION_BUS_ADDRESS|CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_HOME|GOOGLE_CLOUD_(PROJECT|LOCATION))$/;

export interface Program {
  /** Its standard output. Read it once. */
  lines: AsyncGenerator<string, void>;
  write(text: string): void;
  endInput(): void;
  /** Once its output has ended: how it exited. `detail` holds the last of its standard error. */
  exit(): Promise<{ status: number | null; detail: string }>;
}

export interface Launch {
  program: ProgramId;
  args: string[];
  env?: Record<string, string>;
  /** Variables to set, unless they have a value from elsewhere. */
  defaults?: Env;
}

/** Runs a program, with no shell, in a process group that ends when `converse` does or the run's signal aborts. */
export async function* withProgram(
  run: ProgramRun,
  launch: Launch,
  converse: (program: Program) => AsyncGenerator<ProgramEvent, void>,
): AsyncGenerator<ProgramEvent, void> {
  const { command, env: configured } = run.backends[launch.program];
  const inherited = inheritedVariables(run.env, LOGIN_VARIABLES);
  const env = { ...launch.defaults, ...Object.fromEntries(inherited), ...configured, ...launch.env };

  run.signal.throwIfAborted();
  const child = spawn(command, launch.args, { cwd: run.workspace, env, detached: true });
  await once(child, "spawn").catch((error) => {
    const advice = `Install it, or set agents.defaults.cliBackends.${launch.program}.command to its full path.`;
    throw new ModelFailure("program_missing", `cannot start ${command} (${messageOf(error)}). ${advice}`);
  });

  const kill = watchGroup(child);

  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-MAX_STDERR_CHARS);
  });
  // A program that exits without reading its input says why in its output.
  child.stdin.on("error", () => {});
  const closed = new Promise((resolve) => child.on("close", resolve));
  const exited = new Promise((resolve) => child.on("exit", resolve));
  const end = () => {
    kill();
    child.stdout.destroy();
  };
  run.signal.addEventListener("abort", end);

  try {
    run.signal.throwIfAborted();
    yield* converse({
      lines: linesOf(child.stdout.setEncoding("utf8").iterator({ destroyOnReturn: false })),
      write: (text) => void child.stdin.write(text),
      endInput: () => void child.stdin.end(),
      async exit() {
        await waitAtMost(EXIT_GRACE_MS, closed);
        const { exitCode: status, signalCode } = child;
        return { status, detail: `${command} ended with ${signalCode ?? `status ${status}`}. ${stderr}` };
      },
    });
    // It may still be writing its session to disk.
    child.stdin.end();
    await waitAtMost(EXIT_GRACE_MS, exited);
  } finally {
    run.signal.removeEventListener("abort", end);
    end();
  }
}

/** Instructions go in a private file, as arguments are limited in size and anyone on the machine can read them. */
export async function* withInstructionsFile(
  instructions: string,
  use: (file: string) => AsyncGenerator<ProgramEvent, void>,
): AsyncGenerator<ProgramEvent, void> {
  const folder = await mkdtemp(join(tmpdir(), "natter-"));
  try {
    const file = join(folder, "instructions.md");
    await writeFile(file, instructions);
    yield* use(file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
