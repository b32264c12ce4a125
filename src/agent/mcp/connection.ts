import { type CallToolResult, Client, type Tool as ListedTool, SdkHttpError } from "@modelcontextprotocol/client";
import { untilAborted } from "../../base/abort.js";
import { messageOf, NatterError, rootCause } from "../../base/errors.js";
import { productInfo } from "../../base/product-info.js";
import { clipLine } from "../../base/text.js";
import { DAY_MS, MINUTE_MS, SECOND_MS, waitAtMost } from "../../base/time.js";
import type { Env } from "../../core/config/environment.js";
import type { ServerSettings } from "./config.js";
import { HttpTransport } from "./http.js";
import { StdioTransport } from "./stdio.js";

// Long enough for `npx` to fetch the server first.
const CONNECT_LIMIT_MS = 2 * MINUTE_MS;
const LIST_LIMIT_MS = 30 * SECOND_MS;
const GOODBYE_MS = 500;
const MAX_REASON_LENGTH = 400;

/** One connection to a server, from its handshake to its end. Only this file and its transports load the SDK. */
export class Connection {
  readonly closed: Promise<void>;
  readonly #client: Client;
  readonly #transport: StdioTransport | HttpTransport;
  #tools: ListedTool[] = [];

  static async open(
    name: string,
    settings: ServerSettings,
    { env, signal, onToolsChanged }: { env: Env; signal: AbortSignal; onToolsChanged?: () => void },
  ): Promise<Connection> {
    signal.throwIfAborted();
    const connection = new Connection(settings, env, onToolsChanged);
    const transport = connection.#transport;
    try {
      await untilAborted(signal, connection.#client.connect(transport, { signal, timeout: CONNECT_LIMIT_MS }));
      return connection;
    } catch (error) {
      await transport.close();
      const said = transport instanceof StdioTransport && transport.lastWords ? `: ${transport.lastWords}` : "";
      const status = error instanceof SdkHttpError ? `HTTP ${error.status}: ` : "";
      const reason = clipLine(status + messageOf(rootCause(error)) + said, MAX_REASON_LENGTH);
      throw new NatterError(`Cannot connect to the MCP server ${name} (${reason}). Check mcp.servers.${name}.`, {
        code: "mcp_unreachable",
        retryable: true,
      });
    }
  }

  private constructor(settings: ServerSettings, env: Env, onToolsChanged = () => {}) {
    const { url, headers } = settings;
    this.#transport = url ? new HttpTransport(url, headers) : new StdioTransport(settings, env);
    this.#client = new Client(productInfo(), {
      // Some stdio servers exit if they are asked for their versions before the handshake.
      versionNegotiation: { mode: url ? "auto" : "legacy" },
      listChanged: { tools: { autoRefresh: false, onChanged: onToolsChanged } },
    });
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
