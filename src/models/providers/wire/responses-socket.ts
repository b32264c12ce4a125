import type { IncomingMessage } from "node:http";
import OpenAI from "openai";
import type { WebSocketError } from "openai/resources/responses/internal-base";
import type { ResponseStreamEvent } from "openai/resources/responses/responses";
import { ResponsesWS } from "openai/resources/responses/ws";
import { z } from "zod";
import { SECOND_MS } from "../../../base/time.js";
import { brokenStream, httpFailure, type ModelFailure, unreachable } from "../../../core/provider/failure.js";
import type { ModelRequest } from "../../../core/provider/provider.js";
import type { EventStream } from "./openai-stream.js";
import { oncePerKey } from "./transport.js";

const IDLE_LIMIT_MS = 30 * SECOND_MS;
const LAST_EVENTS = ["response.completed", "response.incomplete"];

/** The server's error event carries what HTTP would have, which the SDK's type leaves out. */
const httpFields = z.object({
  status: z.number().optional(),
  headers: z.record(z.string(), z.coerce.string()).optional(),
});

/** Left to itself the SDK reads keys and ids from the environment, and would send them to any vendor. */
const clientFor = oncePerKey(({ baseUrl }, apiKey) => {
  const client = new OpenAI({
    baseURL: baseUrl,
    apiKey: "unused",
    adminAPIKey: null,
    organization: null,
    project: null,
    logLevel: "off",
  });
  client.apiKey = apiKey ?? null;
  return client;
});

/** Sockets between calls, each with the timer that will close it. A socket carries one response at a time. */
const idleFor = oncePerKey(() => new Map<ResponsesWS, NodeJS.Timeout>());

/** How the server answered a handshake that it turned down. The SDK's error has only the status, in words. */
const refusedHandshakes = new WeakMap<ResponsesWS, IncomingMessage>();

/** Every request carries its whole history, so any open socket will do. */
export const eventsOverSocket =
  (request: ModelRequest, body: object): EventStream<ResponseStreamEvent> =>
  async (onEvent) => {
    request.signal.throwIfAborted();
    const idle = idleFor(request);
    const [socket, timer] = idle.entries().next().value ?? [open(request)];
    idle.delete(socket);
    clearTimeout(timer);

    const drop = () => socket.socket.platformSocket.terminate();
    let isOpen = false;
    let isDone = false;
    request.signal.addEventListener("abort", drop);

    try {
      for await (const event of socket.stream()) {
        if (event.type === "error") throw refusalOf(socket) ?? toFailure(event.error, isOpen, request);
        if (event.type === "open") {
          isOpen = true;
          socket.send({ type: "response.create", ...body });
        }
        if (event.type !== "message") continue;
        isDone = LAST_EVENTS.includes(event.message.type);
        onEvent(event.message);
        if (isDone) break;
      }
      return isDone;
    } finally {
      request.signal.removeEventListener("abort", drop);
      if (isDone) idle.set(socket, setTimeout(drop, IDLE_LIMIT_MS).unref());
      else drop();
    }
  };

function open(request: ModelRequest): ResponsesWS {
  const socket = new ResponsesWS(clientFor(request), { headers: request.model.endpoint.headers });
  const idle = idleFor(request);
  // An idle socket must neither keep the process alive nor, by failing, end it.
  socket.socket.platformSocket.once("upgrade", (response) => response.socket.unref());
  socket.socket.platformSocket.once("close", () => idle.delete(socket));
  socket.on("error", () => {});
  socket.socket.platformSocket.once("unexpected-response", (_, response) => {
    refusedHandshakes.set(socket, response);
    socket.socket.platformSocket.terminate();
  });
  return socket;
}

function refusalOf(socket: ResponsesWS): ModelFailure | undefined {
  const response = refusedHandshakes.get(socket);
  if (!response) return undefined;
  const { statusCode: status } = response;
  const { headers } = httpFields.parse({ headers: response.headers });
  return httpFailure({ status, detail: `${status} in answer to the handshake`, headers: new Headers(headers) });
}

/** The SDK's message is the server's error event as JSON, or else the socket's own complaint. */
function toFailure(error: WebSocketError, isOpen: boolean, { model }: ModelRequest): ModelFailure {
  // A socket is good for an hour. That is no fault of the request.
  if (error.message.includes("connection_limit_reached")) return brokenStream(error);
  if (error.error) {
    const { status, headers } = httpFields.safeParse(error.error).data ?? {};
    return httpFailure({ status, detail: error.message, headers: new Headers(headers) });
  }
  return isOpen ? brokenStream(error) : unreachable(model.endpoint.baseUrl, error);
}
