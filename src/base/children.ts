import { type ChildProcess, spawn } from "node:child_process";

/** What any program needs to find its tools and the network. No key is among these. */
const ORDINARY_VARIABLES = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TERM|TZ|LANG|LC_[A-Z]+|XDG_[A-Z]+_(HOME|DIRS?))$/,
  /^(https?|all|no)_proxy$/i,
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/,
];

// A script that kills a process group when the script's stdin closes. That pipe closes even if Natter is killed.
const WATCHDOG = 'read -r _; kill -s TERM -- "-$1" || exit; sleep 1; kill -s KILL -- "-$1"';

export function inheritedVariables(
  env: Readonly<Record<string, string | undefined>>,
  ...more: RegExp[]
): [name: string, value: string | undefined][] {
  const patterns = [...ORDINARY_VARIABLES, ...more];
  return Object.entries(env).filter(([name]) => patterns.some((pattern) => pattern.test(name)));
}

/** Ends the process group of a `detached` child when the child exits, when Natter does, or on a call to the result. */
export function watchGroup(child: ChildProcess): () => void {
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "natter-watchdog", String(child.pid)], {
    env: { PATH: "/usr/bin:/bin" },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  watchdog.on("error", () => child.kill("SIGKILL")).unref();

  const kill = () => void watchdog.stdin.destroy();
  // Processes that the child left running would keep its output pipes open.
  child.on("exit", kill);
  return kill;
}
