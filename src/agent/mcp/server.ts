import type { CallToolResult, Tool as ListedTool } from "@modelcontextprotocol/client";
import { untilAborted } from "../../base/abort.js";
import { backoffMs } from "../../base/backoff.js";
import { codeOf, messageOf, NatterError } from "../../base/errors.js";
import type { Logger } from "../../base/logging/logger.js";
import { OutageLog } from "../../base/logging/outage.js";
import { MINUTE_MS, pause, SECOND_MS } from "../../base/time.js";
import type { Env } from "../../core/config/environment.js";
import type { ServerSettings } from "./config.js";
import type { Connection } from "./connection.js";
import type { Vault } from "./oauth/authorized-fetch.js";

const BACKOFF = { firstMs: SECOND_MS, maxMs: MINUTE_MS };
/** An HTTP server's tools are polled, as a restart or a proxy can end its stream of notifications for good. */
const HTTP_RELIST_MS = 10 * MINUTE_MS;

const needsLogin = (error: unknown) => codeOf(error) === "mcp_login_needed";

interface Host {
  env: Env;
  log: Logger;
  vault?: Vault;
  onTools(tools: ListedTool[]): void;
}

/** One configured server, kept connected from `start` to `stop`. */
export class McpServer {
  readonly #name: string;
  readonly #settings: ServerSettings;
  readonly #host: Host;
  readonly #outage: OutageLog;
  readonly #stopping = new AbortController();
  readonly #calls = new Set<Promise<CallToolResult>>();
  /** The connection, or the attempt at one that is under way. */
  #current: Promise<Connection> | undefined;

  constructor(name: string, settings: ServerSettings, host: Host) {
    this.#name = name;
    this.#settings = settings;
    this.#host = host;
    this.#outage = new OutageLog(host.log, `using the MCP server ${name}`);
  }

  /** Resolves once the first attempt to connect has succeeded or failed. */
  async start(): Promise<void> {
    void this.#keepConnected();
    await this.#connect().catch(() => {});
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await (await this.#current?.catch(() => undefined))?.close();
  }

  async call(tool: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    for (let attempts = 1; ; attempts += 1) {
      // The reason is for the log: it may quote the server's command line or its own log.
      const connection = await this.#connect().catch((error) => {
        if (needsLogin(error)) throw error;
        throw new Error(`The MCP server ${this.#name} is not available now.`);
      });
      const call = connection.call(tool, input, signal);
      this.#calls.add(call);
      try {
        return await call;
      } catch (error) {
        if (needsLogin(error)) this.#outage.failed(error);
        if (attempts > 1 || !connection.hasLostSession(error)) {
          // Listing the tools again detects a server that has hung, or an HTTP one that has gone.
          void this.#relist(connection);
          throw error;
        }
        await connection.close();
      } finally {
        this.#calls.delete(call);
      }
    }
  }

  async #keepConnected(): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 1; !signal.aborted; failures += 1) {
      try {
        const connection = await this.#connect();
        const sinceMs = performance.now();
        const relisting = this.#settings.url && setInterval(() => this.#relist(connection), HTTP_RELIST_MS);
        await connection.closed;
        clearInterval(relisting);
        if (performance.now() - sinceMs > BACKOFF.maxMs) failures = 1;
        throw this.#fault("has gone away");
      } catch (error) {
        if (!signal.aborted) this.#outage.failed(error);
      }
      await pause(backoffMs(failures, BACKOFF), signal);
    }
  }

  /** A call does not wait out the pause between attempts: it makes one of its own. */
  #connect(): Promise<Connection> {
    const forget = () => {
      this.#current = undefined;
    };
    if (!this.#current) {
      this.#current = this.#open();
      void this.#current.then(({ closed }) => closed.then(forget), forget);
    }
    return this.#current;
  }

  async #open(): Promise<Connection> {
    const { Connection } = await import("./connection.js");
    const { signal } = this.#stopping;
    const onToolsChanged = () => void this.#current?.then((current) => this.#relist(current)).catch(() => {});
    const connection = await Connection.open(this.#name, this.#settings, {
      env: this.#host.env,
      vault: this.#host.vault,
      signal,
      onToolsChanged,
    });

    try {
      this.#host.onTools(await untilAborted(signal, connection.listTools()));
    } catch (error) {
      await connection.close();
      throw needsLogin(error) ? error : this.#fault(`would not list its tools (${messageOf(error)})`);
    }
    this.#outage.recovered();
    return connection;
  }

  /** Gives up on a server that lists nothing, unless it was only busy with calls, and answers one of them. */
  async #relist(connection: Connection): Promise<void> {
    try {
      this.#host.onTools(await connection.listTools());
    } catch {
      const outcomes = await Promise.allSettled(this.#calls);
      if (outcomes.every(({ status }) => status === "rejected")) await connection.close();
    }
  }

  #fault(what: string): NatterError {
    return new NatterError(`The MCP server ${this.#name} ${what}. Natter keeps trying.`, { code: "mcp_unreachable" });
  }
}
