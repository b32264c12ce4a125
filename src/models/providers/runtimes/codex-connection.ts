import { z } from "zod";
import { readJson } from "../../../base/json.js";
import { programFailure } from "./failure.js";
import type { Program } from "./process.js";

const METHOD_NOT_FOUND = -32_601;

/** JSON-RPC, one message a line, with no `jsonrpc` field. */
const message = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

type Message = z.output<typeof message>;

/** The client's end of the app server, for one request at a time. */
export class CodexConnection {
  readonly #program: Program;
  /** Notifications that came while a response was awaited. */
  readonly #early: Message[] = [];
  #lastId = 0;

  constructor(program: Program) {
    this.#program = program;
  }

  notify(method: string): void {
    this.#send({ method });
  }

  async request(method: string, params: object): Promise<unknown> {
    this.#lastId += 1;
    this.#send({ id: this.#lastId, method, params });
    for (;;) {
      const read = await this.#receive();
      if (read.id === this.#lastId) return read.result;
      this.#early.push(read);
    }
  }

  async nextNotification(): Promise<Message> {
    return this.#early.shift() ?? this.#receive();
  }

  #send(outgoing: object): void {
    this.#program.write(`${JSON.stringify(outgoing)}\n`);
  }

  /** The next notification or response. Nobody is there to answer the server's own requests, so it declines them. */
  async #receive(): Promise<Message> {
    for (;;) {
      const { done, value } = await this.#program.lines.next();
      if (done) throw programFailure((await this.#program.exit()).detail);

      const read = readJson(value, message);
      if (!read) continue;
      const { id, method, error } = read;
      if (error) throw programFailure(error.message);
      if (id === undefined || method === undefined) return read;

      const isApproval = /^item\/(commandExecution|fileChange)\/requestApproval$/.test(method);
      const refusal = { code: METHOD_NOT_FOUND, message: `Natter does not answer ${method}.` };
      this.#send(isApproval ? { id, result: { decision: "decline" } } : { id, error: refusal });
    }
  }
}
