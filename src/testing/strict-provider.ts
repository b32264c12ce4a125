import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocketServer } from "ws";
import { type LoopbackServer, sendJson, serveOnLoopback } from "./http.js";
import { anthropic } from "./strict/anthropic.js";
import { bedrock, bedrockAtOnce } from "./strict/bedrock.js";
import { chat } from "./strict/chat.js";
import { type Answer, type Dialect, demand, type Fault, type Frame, Refusal, signer } from "./strict/dialect.js";
import { gemini } from "./strict/gemini.js";
import { checkLlama, LLAMA_PAGES, LLAMA_PATH } from "./strict/llama.js";
import { ollama, showOllamaModel } from "./strict/ollama.js";
import { responses } from "./strict/responses.js";

const DIALECTS: Dialect<unknown>[] = [anthropic, bedrock, bedrockAtOnce, responses, gemini, ollama, chat];

const AWS_ERRORS: Record<number, string> = { 400: "ValidationException", 429: "ThrottlingException" };

export interface StrictAnswer extends Partial<Pick<Answer, "text" | "reasoning" | "ending" | "stopReason">> {
  calls?: { name: string; input: Record<string, unknown> }[];
  /** Holds back the whole answer, headers and all. */
  after?: Promise<unknown>;
  /** Holds the stream after `holdAfter` frames, or after the first. */
  hold?: Promise<unknown>;
  holdAfter?: number;
  /** Sends the frames this far apart, until the client hangs up. */
  frameGapMs?: number;
  /** Ends the stream before the answer has ended. */
  cut?: boolean;
  /** Ends the stream with this error, before the answer has ended. */
  fault?: Fault;
  /** An HTTP error. Over HTTP, `body` replaces the usual shape around `message`. */
  error?: { status: number; message?: string; body?: unknown; headers?: Record<string, string> };
}

export interface StrictRequest {
  url: string;
  headers: IncomingHttpHeaders;
  model: string;
  /** As it came. */
  body: Record<string, unknown>;
  wasAborted: boolean;
}

/** One response, over HTTP or a WebSocket. */
interface Outlet {
  fail(error: Required<StrictAnswer>["error"]): void;
  write(frame: Frame, headers: Record<string, string>): void;
  end(isCut: boolean): void;
  onClose(listener: () => void): void;
}

/**
 * Every API that Natter speaks, on one loopback port. It refuses what the vendors say that they refuse, and under the path
 * `/llama.cpp`, also what that server does.
 */
export class StrictProvider {
  readonly requests: StrictRequest[] = [];
  /** Why each request that drew a 400 did. */
  readonly refusals: string[] = [];
  readonly script: StrictAnswer[] = [];
  /** Answers once the script has run out. */
  respond = (_request: StrictRequest): StrictAnswer => ({ text: ["Fine", "."] });
  /** Changing it makes every signature given so far a foreign one. */
  signingKey = "first";
  socketsOpened = 0;
  #server: LoopbackServer | undefined;
  #sockets: WebSocketServer | undefined;

  static async start(): Promise<StrictProvider> {
    const fake = new StrictProvider();
    fake.#server = await serveOnLoopback((request, response, body) => {
      const { method, url = "" } = request;
      if (method === "GET") return sendJson(response, LLAMA_PAGES[url] ? 200 : 404, LLAMA_PAGES[url] ?? {});
      if (url.endsWith("/api/show")) return sendJson(response, 200, showOllamaModel(JSON.parse(body.toString()).model));

      return fake.#answer(request, body.toString(), {
        fail: ({ status, message, body = { message, error: { message } }, headers }) =>
          sendJson(response, status, body, { "x-amzn-errortype": AWS_ERRORS[status] ?? "Other", ...headers }),
        write: (frame, headers) => (response.headersSent ? response : response.writeHead(200, headers)).write(frame),
        end: () => response.end(),
        onClose: (listener) => response.once("close", listener),
      });
    });

    fake.#sockets = new WebSocketServer({ server: fake.#server.server }).on("connection", (socket, request) => {
      fake.socketsOpened += 1;
      socket.setMaxListeners(0).on("message", (data) =>
        fake.#answer(request, data.toString(), {
          fail: ({ status, message, headers }) =>
            socket.send(JSON.stringify({ type: "error", status, error: { message }, headers })),
          write: (frame) => socket.send(frame),
          end: (isCut) => isCut && socket.close(),
          onClose: (listener) => socket.once("close", listener),
        }),
      );
    });
    return fake;
  }

  get url(): string {
    return this.#server?.url ?? "";
  }

  async close(): Promise<void> {
    for (const socket of this.#sockets?.clients ?? []) socket.terminate();
    await this.#server?.close();
  }

  async #answer({ url = "", headers }: IncomingMessage, raw: string, outlet: Outlet): Promise<void> {
    const body = JSON.parse(raw);
    const dialect = DIALECTS.find(({ path }) => path.test(url));
    const model: string = decodeURIComponent(dialect?.path.exec(url)?.[1] ?? body.model);
    const request = { url, headers, model, body, wasAborted: false };
    const number = this.requests.push(request);
    // A faster route is the same model.
    const sign = signer(this.signingKey, String(dialect?.path), model.replace("-highspeed", ""));

    let thinks: boolean;
    try {
      demand(dialect, `there is no API at ${url}`);
      if (url.startsWith(LLAMA_PATH)) checkLlama(body);
      thinks = dialect.check(body, model, sign);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.refusals.push(`${model}: ${error.message}`);
      return outlet.fail({ status: 400, message: error.message });
    }

    let hasEnded = false;
    outlet.onClose(() => {
      request.wasAborted = !hasEnded;
    });
    const {
      text = [],
      reasoning = "Let me see.",
      calls = [],
      ending = "complete",
      stopReason,
      ...how
    } = this.script.shift() ?? this.respond(request);
    await how.after;
    if (how.error) return outlet.fail({ message: "scripted failure", ...how.error });

    const withIds = calls.map((call, i) => ({ ...call, id: `id_${number}_${i}` }));
    const frames = dialect.stream(
      { model, text, reasoning: thinks ? reasoning : "", calls: withIds, ending, stopReason, sign },
      body,
    );
    if (how.cut || how.fault) frames.splice(-2);
    if (how.fault) frames.push(dialect.fault(how.fault, body));
    for (const [i, frame] of frames.entries()) {
      outlet.write(frame, dialect.headers);
      if (i + 1 === (how.holdAfter ?? 1)) await how.hold;
      if (how.frameGapMs && !request.wasAborted) await sleep(how.frameGapMs);
    }
    hasEnded = true;
    outlet.end(Boolean(how.cut));
  }
}
