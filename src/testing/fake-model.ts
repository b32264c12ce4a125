import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { type LoopbackServer, sendJson, serveOnLoopback } from "./http.js";

/** What Natter puts around a person's words: its note, the chat's name, and what others said before. */
const ADDED_CONTEXT =
  /^\[Said here earlier[\s\S]*?^\[End of what was said earlier\.\]\n|^\[(\d{4}-|This chat: ).*\]\n/gm;

/** How to answer one request. */
export interface ScriptedAnswer {
  /** An array is sent as that many deltas. A promise among them holds the stream there. */
  text?: string | (string | Promise<unknown>)[];
  reasoning?: string;
  /** A string `input` is sent as it is, valid JSON or not. */
  calls?: { name: string; input: unknown }[];
  /** As it goes on the wire. `null` sends none. */
  usage?: Record<string, unknown> | null;
  finish?: string;
  /** Holds back the whole answer. */
  after?: Promise<unknown>;
  /** Ends the stream before the answer has ended. */
  cut?: boolean;
  error?: { status: number; message?: string; code?: string; headers?: Record<string, string> };
}

interface ChatMessage {
  role: string;
  content: string | { type: string; text?: string }[] | null;
  tool_calls?: { id: string; function: { arguments: string } }[];
  tool_call_id?: string;
}

export interface RecordedRequest {
  headers: IncomingHttpHeaders;
  body: { model: string; messages: ChatMessage[] } & Record<string, unknown>;
  /** The latest user message, without the lines that Natter puts before it. */
  said: string;
  wasAborted: boolean;
}

/** A Chat Completions server on loopback. It follows its script, then echoes, and refuses a malformed history. */
export class FakeModel {
  readonly requests: RecordedRequest[] = [];
  readonly script: ScriptedAnswer[] = [];
  /** The ids that it lists when asked, as by `natter doctor`. It answers for any other too. */
  readonly models: string[] = ["fake"];
  /** Answers once the script has run out. */
  respond = ({ said }: RecordedRequest): ScriptedAnswer => ({ text: `echo: ${said}` });
  #server: LoopbackServer | undefined;

  static async start(): Promise<FakeModel> {
    const fake = new FakeModel();
    fake.#server = await serveOnLoopback(({ method, url, headers }, response, body) => {
      if (method === "POST") return fake.#answer(headers, body, response);
      if (url !== "/v1/models") return sendJson(response, 404, {});
      return sendJson(response, 200, { object: "list", data: fake.models.map((id) => ({ id, object: "model" })) });
    });
    return fake;
  }

  get url(): string {
    return `${this.#server?.url}/v1`;
  }

  async close(): Promise<void> {
    await this.#server?.close();
  }

  async #answer(headers: IncomingHttpHeaders, raw: Buffer, response: ServerResponse): Promise<void> {
    const body: RecordedRequest["body"] = JSON.parse(raw.toString());
    const content = body.messages.findLast(({ role }) => role === "user")?.content ?? "";
    const latest = typeof content === "string" ? content : content.map(({ text = "" }) => text).join("");
    const request = { headers, body, said: latest.replace(ADDED_CONTEXT, ""), wasAborted: false };
    const number = this.requests.push(request);
    response.once("close", () => {
      request.wasAborted = !response.writableEnded;
    });

    const flaw = flawIn(body.messages);
    const answer = flaw ? { error: { status: 400, message: flaw } } : (this.script.shift() ?? this.respond(request));
    await answer.after;
    if (!answer.error) return stream(response, answer, number);

    const { status, message = "scripted failure", code, headers: errorHeaders } = answer.error;
    sendJson(response, status, { error: { message, code } }, errorHeaders);
  }
}

async function stream(response: ServerResponse, answer: ScriptedAnswer, number: number): Promise<void> {
  const { text = [], reasoning, calls = [], usage = { prompt_tokens: 1200, completion_tokens: 340 } } = answer;
  const send = (chunk: unknown) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  const sendDelta = (delta: unknown, finish: string | null = null) =>
    send({ choices: [{ index: 0, delta, finish_reason: finish }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  sendDelta({ role: "assistant", reasoning_content: reasoning });
  for (const piece of [text].flat()) {
    if (typeof piece === "string") sendDelta({ content: piece });
    else await piece;
  }
  for (const [index, { name, input }] of calls.entries()) {
    const json = typeof input === "string" ? input : JSON.stringify(input);
    sendDelta({
      tool_calls: [{ index, id: `call_${number}_${index}`, function: { name, arguments: json.slice(0, 3) } }],
    });
    sendDelta({ tool_calls: [{ index, function: { arguments: json.slice(3) } }] });
  }

  if (!answer.cut) {
    sendDelta({}, answer.finish ?? (calls.length > 0 ? "tool_calls" : "stop"));
    if (usage) send({ choices: [], usage });
    response.write("data: [DONE]\n\n");
  }
  response.end();
}

function flawIn(messages: ChatMessage[]): string | undefined {
  let awaited: string[] = [];
  for (const [i, { role, content, tool_calls: calls = [], tool_call_id }] of messages.entries()) {
    if (role === "tool") {
      if (awaited.shift() !== tool_call_id) return "a tool result answers no call";
      continue;
    }
    if (awaited.length > 0) return "a tool call has no result";
    if (role === "user" && messages[i - 1]?.role === "user") return "roles must alternate";
    if (!content && calls.length === 0) return "a message is empty";
    for (const call of calls) JSON.parse(call.function.arguments);
    awaited = calls.map(({ id }) => id);
  }
  return awaited.length > 0 ? "a tool call has no result" : undefined;
}
