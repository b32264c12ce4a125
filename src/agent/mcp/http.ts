import {
  type FetchLike,
  isJSONRPCRequest,
  ProtocolErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { fetchWithoutTimeout } from "../../base/fetch-without-timeout.js";

const CUT_OFF = {
  code: ProtocolErrorCode.InternalError,
  message: "The connection ended before the server answered. Whether it did what was asked is not known.",
};

/** Streamable HTTP, where a request waits for as long as its answer can still come, and no longer. */
export class HttpTransport extends StreamableHTTPClientTransport {
  constructor(url: string, headers: Record<string, string> | undefined, fetch: FetchLike = fetchWithoutTimeout) {
    super(new URL(url), { requestInit: { headers }, fetch });
  }

  /** The SDK leaves a request waiting when its stream ends. It ignores this error for one that has had its answer. */
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const onRequestStreamEnd = () => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error: CUT_OFF });
    return super.send(message, { onRequestStreamEnd, ...options });
  }

  /** Whether a server that has restarted turned the request away unread. The protocol says 404, and many say 400. */
  hasLostSession(error: unknown): boolean {
    return Boolean(this.sessionId) && error instanceof SdkHttpError && (error.status === 404 || error.status === 400);
  }
}
