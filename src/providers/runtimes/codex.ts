import { createRequire } from "node:module";
import { z } from "zod";
import { CodexTurn } from "./codex-turn.js";
import type { Driver, Job, ProgramEvent } from "./driver.js";
import { programFailure } from "./failure.js";
import { type Program, readJson, withProgram } from "./process.js";
import { codexEffort } from "./profiles.js";

const METHOD_NOT_FOUND = -32_601;

/** JSON-RPC, one message a line, with no `jsonrpc` field. */
const message = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

const accountResult = z.object({ account: z.null(), requiresOpenaiAuth: z.literal(true) });
const threadResult = z.object({ thread: z.object({ id: z.string() }) });

export const runCodex: Driver = (job) => {
  const args = ["app-server", "--listen", "stdio://", ...job.backends.codex.args];
  return withProgram(job, { program: "codex", args }, (program) => converse(new Connection(program), job));
};

async function* converse(server: Connection, job: Job): AsyncGenerator<ProgramEvent, void> {
  const { model, sessionId, fast } = job;
  const { version } = createRequire(import.meta.url)("natter/package.json");
  await server.request("initialize", { clientInfo: { name: "natter", title: "Natter", version } });
  server.send({ method: "initialized" });

  // Signed out, it would take the turn and fail only after all of its retries.
  const account = await server.request("account/read", { refreshToken: false });
  if (accountResult.safeParse(account).success) throw programFailure("Not logged in. Run `codex login`.");

  // A tier lasts from turn to turn until `null` clears it.
  const serviceTier = job.params.serviceTier ?? (fast ? "priority" : fast === false ? null : undefined);
  const settings = {
    model: model.id,
    cwd: job.workspace,
    approvalPolicy: "never",
    developerInstructions: job.instructions,
    serviceTier,
  };
  const opened = await (sessionId
    ? server.request("thread/resume", { threadId: sessionId, ...settings })
    : server.request("thread/start", settings));
  const threadId = threadResult.safeParse(opened).data?.thread.id;
  if (!threadId) throw programFailure("Codex opened no thread.");
  yield { type: "session", id: threadId };

  const input = [
    { type: "text", text: job.text, text_elements: [] },
    ...job.images.map(({ mediaType, base64 }) => ({ type: "image", url: `data:${mediaType};base64,${base64}` })),
  ];
  const effort = codexEffort(model.id, job.thinking);
  // Its notifications may come before its response, so that is not waited for.
  server.begin("turn/start", { threadId, input, effort, summary: "auto", serviceTier });

  const turn = new CodexTurn(threadId);
  while (!turn.isComplete) yield* turn.read(await server.next());
}

/** The client's end of the app server, for one request at a time. */
class Connection {
  readonly #program: Program;
  readonly #lines: AsyncIterator<string>;
  #lastId = 0;

  constructor(program: Program) {
    this.#program = program;
    this.#lines = program.lines[Symbol.asyncIterator]();
  }

  send(outgoing: object): void {
    this.#program.write(`${JSON.stringify(outgoing)}\n`);
  }

  begin(method: string, params: object): void {
    this.#lastId += 1;
    this.send({ id: this.#lastId, method, params });
  }

  /** Skips the notifications that come in the meantime. */
  async request(method: string, params: object): Promise<unknown> {
    this.begin(method, params);
    for (;;) {
      const { id, result } = await this.next();
      if (id === this.#lastId) return result;
    }
  }

  /** The next notification or response. Nobody is there to answer the server's own requests, so it declines them. */
  async next(): Promise<z.output<typeof message>> {
    for (;;) {
      const { done, value } = await this.#lines.next();
      if (done) throw programFailure((await this.#program.exit()).detail);

      const read = readJson(value, message);
      if (!read) continue;
      const { id, method, error } = read;
      if (error) throw programFailure(error.message);
      if (id === undefined || method === undefined) return read;

      const isApproval = /^item\/(commandExecution|fileChange)\/requestApproval$/.test(method);
      const refusal = { code: METHOD_NOT_FOUND, message: `Natter does not answer ${method}.` };
      this.send(isApproval ? { id, result: { decision: "decline" } } : { id, error: refusal });
    }
  }
}
