import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { inheritedVariables, watchGroup } from "../../base/children.js";
import { waitAtMost } from "../../base/time.js";
import type { Env } from "../../core/config/environment.js";
import type { ServerSettings } from "./config.js";

const EXIT_GRACE_MS = 500;
const KILL_WAIT_MS = 1500;
const MAX_STDERR_CHARS = 300;

/**
 * A server in a process group of its own, which ends with the connection or with Natter. The SDK's transport signals
 * only the process that it started, and under `npx` or a shell script that is not the server.
 */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The last of its standard error, which is where a server says why it will not start. */
  lastWords = "";
  readonly #settings: ServerSettings;
  readonly #hostEnv: Env;
  readonly #buffer = new ReadBuffer();
  #child: ChildProcessWithoutNullStreams | undefined;
  #end: (() => Promise<void>) | undefined;
  #closing: Promise<void> | undefined;

  constructor(settings: ServerSettings, hostEnv: Env) {
    this.#settings = settings;
    this.#hostEnv = hostEnv;
  }

  async start(): Promise<void> {
    const { command = "", args, env, cwd } = this.#settings;
    // A bot that was given only its keys still needs a PATH.
    const inherited = Object.fromEntries(inheritedVariables({ ...process.env, ...this.#hostEnv }));
    const child = spawn(command, args, { cwd, env: { ...inherited, ...env }, detached: true });
    this.#child = child;

    if (child.pid !== undefined) {
      const endGroup = watchGroup(child);
      const closed = new Promise((resolve) => child.on("close", resolve));
      this.#end = async () => {
        child.stdin.end();
        await waitAtMost(EXIT_GRACE_MS, closed);
        endGroup();
        await waitAtMost(KILL_WAIT_MS, closed);
      };
    }
    await once(child, "spawn");

    child.on("exit", () => void this.close());
    child.stdin.on("error", () => void this.close());
    child.stdout.on("data", (chunk) => this.#receive(chunk));
    child.stderr.setEncoding("utf8").on("data", (chunk) => {
      this.lastWords = (this.lastWords + chunk).slice(-MAX_STDERR_CHARS);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.#closing ??= Promise.resolve(this.#end?.()).then(() => this.onclose?.());
    return this.#closing;
  }

  #receive(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch {
      // A message beyond the SDK's limit. The call that it answers must fail, and not wait.
      return void this.close();
    }
    for (let message = this.#next(); message; message = this.#next()) this.onmessage?.(message);
  }

  #next(): JSONRPCMessage | null {
    for (;;) {
      try {
        return this.#buffer.readMessage();
      } catch {
        // Servers print their own log lines among the messages.
      }
    }
  }
}
