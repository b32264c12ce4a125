import {
  type CallToolResult,
  Client,
  type FetchLike,
  type Tool as ListedTool,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { untilAborted } from "../../base/abort.js";
import { codeOf, messageOf, NatterError, rootCause } from "../../base/errors.js";
import { productInfo } from "../../base/product-info.js";
import { clipLine } from "../../base/text.js";
import { DAY_MS, MINUTE_MS, SECOND_MS, waitAtMost } from "../../base/time.js";
import type { Env } from "../../core/config/environment.js";
import { type ServerSettings, takesLogin } from "./config.js";
import { answerWithDefaults } from "./elicitation.js";
import { HttpTransport } from "./http.js";
import { authorizedFetch, type Vault } from "./oauth/authorized-fetch.js";
import { StdioTransport } from "./stdio.js";

// Long enough for `npx` to fetch the server first.
const CONNECT_LIMIT_MS = 2 * MINUTE_MS;
const LIST_LIMIT_MS = 30 * SECOND_MS;
const GOODBYE_MS = 500;
const MAX_REASON_LENGTH = 400;

interface Options {
  env: Env;
  signal: AbortSignal;
  vault?: Vault;
  /** In place of the one that sends the vault's token. */
  fetch?: FetchLike;
  onToolsChanged?: () => void;
}

/** One connection to a server, from its handshake to its end. Only this file and what it imports load the SDK. */
export class Connection {
  readonly closed: Promise<void>;
  readonly #client: Client;
  readonly #transport: StdioTransport | HttpTransport;
  #tools: ListedTool[] = [];

  static async open(name: string, settings: ServerSettings, options: Options): Promise<Connection> {
    const { signal } = options;
    signal.throwIfAborted();
    const connection = new Connection(name, settings, options);
    const transport = connection.#transport;
    try {
      await untilAborted(signal, connection.#client.connect(transport, { signal, timeout: CONNECT_LIMIT_MS }));
      return connection;
    } catch (error) {
      await transport.close();
      if (codeOf(rootCause(error)) === "mcp_login_needed") throw rootCause(error);
      const said = transport instanceof StdioTransport && transport.lastWords ? `: ${transport.lastWords}` : "";
      const status = error instanceof SdkHttpError ? `HTTP ${error.status}: ` : "";
      const reason = clipLine(status + messageOf(rootCause(error)) + said, MAX_REASON_LENGTH);
      throw new NatterError(`Cannot connect to the MCP server ${name} (${reason}). Check mcp.servers.${name}.`, {
        code: "mcp_unreachable",
        retryable: true,
      });
    }
  }

  static async listOnce(name: string, settings: ServerSettings, options: Options): Promise<ListedTool[]> {
    const connection = await Connection.open(name, settings, options);
    return untilAborted(options.signal, connection.listTools()).finally(() => connection.close());
  }

  private constructor(
    name: string,
    settings: ServerSettings,
    { env, vault, fetch, onToolsChanged = () => {} }: Options,
  ) {
    const { url, headers, oauth = {} } = settings;
    if (vault && takesLogin(settings))
      fetch ??= authorizedFetch({ ...vault, server: name, url: settings.url, settings: oauth });
    this.#transport = url ? new HttpTransport(url, headers, fetch) : new StdioTransport(settings, env);
    this.#client = new Client(productInfo(), {
      // Some stdio servers exit if they are asked for their versions before the handshake.
      versionNegotiation: { mode: url ? "auto" : "legacy" },
      listChanged: { tools: { autoRefresh: false, onChanged: onToolsChanged } },
    });
    if (settings.acceptsDefaults) answerWithDefaults(this.#client);
    this.closed = new Promise((resolve) => {
      this.#client.onclose = resolve;
    });
  }

  async listTools(): Promise<ListedTool[]> {
    // Left to the SDK, this case would print a warning on standard output.
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const { tools } = await this.#client.listTools(undefined, { timeout: LIST_LIMIT_MS, cacheMode: "refresh" });
    this.#tools = tools;
    return tools;
  }

  /** The signal carries the time limit. When it aborts, the server is told. */
  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    // Given an output schema, the SDK would report a call that took effect as failed, and the model would make it again.
    const listed = this.#tools.find((tool) => tool.name === name);
    const toolDefinition = listed && { ...listed, outputSchema: undefined };
    return this.#client.callTool({ name, arguments: input }, { signal, timeout: DAY_MS, toolDefinition });
  }

  hasLostSession(error: unknown): boolean {
    return this.#transport instanceof HttpTransport && this.#transport.hasLostSession(error);
  }

  async close(): Promise<void> {
    if (this.#transport instanceof HttpTransport) {
      await waitAtMost(GOODBYE_MS, this.#transport.terminateSession());
    }
    await this.#transport.close();
  }
}
