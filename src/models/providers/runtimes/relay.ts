import type { ProgramHost } from "../../../core/provider/program-host.js";
import type { ModelReply, ModelRequest } from "../../../core/provider/provider.js";
import type { CallUsage } from "../../../core/provider/usage.js";
import { estimateTokens } from "../tokens.js";
import type { ProgramEvent } from "./driver.js";

const KINDS = ["text", "reasoning"] as const;

/** While a run has sent only these events, the turn can still fall back to another model. */
const BOOKKEEPING: readonly ProgramEvent["type"][] = ["session", "usage", "side_usage"];

// The id comes back as an argument, so it must not be able to pass for a flag.
const SESSION_ID = /^\w[\w.:-]{0,199}$/;

/** Passes one run's events on to the turn, and gathers the reply. */
export class Relay {
  /** Whether the program has said or done anything, after which its turn cannot be tried again. */
  hasActed = false;
  readonly #request: ModelRequest;
  readonly #host: ProgramHost;
  readonly #passages = { text: [] as string[], reasoning: [] as string[] };
  /** What goes before the next delta of each kind. */
  readonly #gaps = { text: "", reasoning: "" };
  readonly #runningTools = new Map<string, Awaited<ReturnType<ProgramHost["showTool"]>>>();
  readonly #instructionsHash: string;
  #sessionId: string | undefined;
  #isAfterTool = false;
  /** The size of the tool results that the program's model has yet to be sent. */
  #resultTokens = 0;
  #usage: CallUsage | undefined;

  constructor(
    request: ModelRequest,
    host: ProgramHost,
    { sessionId, instructionsHash }: { sessionId?: string; instructionsHash: string },
  ) {
    this.#request = request;
    this.#host = host;
    this.#sessionId = sessionId;
    this.#instructionsHash = instructionsHash;
  }

  async take(event: ProgramEvent): Promise<void> {
    this.#request.signal.throwIfAborted();
    if (!BOOKKEEPING.includes(event.type) && !this.hasActed) await this.#begin();

    switch (event.type) {
      case "session":
        if (SESSION_ID.test(event.id)) this.#sessionId = event.id;
        break;
      case "delta":
        for (const kind of KINDS) this.#stream(kind, event[kind]);
        break;
      case "passage":
        for (const kind of KINDS) this.#keep(kind, event[kind]);
        break;
      case "tool_start":
        this.#isAfterTool = true;
        this.#runningTools.set(event.id, await this.#host.showTool(event));
        break;
      case "tool_end":
        await this.#runningTools.get(event.id)?.(event);
        this.#resultTokens += estimateTokens(event.text);
        if (this.#runningTools.delete(event.id) && this.#runningTools.size === 0) await this.#reserveNextCall();
        break;
      case "usage":
        this.noteUsage();
        this.#usage = event.usage;
        break;
      case "side_usage":
        this.#host.noteUsage(event.usage);
        break;
    }
  }

  /** Records the latest usage now, as it will not go in a reply. */
  noteUsage(): void {
    if (this.#usage?.total) this.#host.noteUsage(this.#usage);
    this.#usage = undefined;
  }

  async finish(): Promise<ModelReply> {
    this.#request.signal.throwIfAborted();
    if (!this.hasActed) await this.#begin();

    const whole = (passages: string[]) => this.#host.maskSecrets(passages.join("\n\n"));
    const { text, reasoning } = this.#passages;
    return { text: whole(text), reasoning: whole(reasoning), toolCalls: [], usage: this.#usage, ending: "complete" };
  }

  /** The session is saved this early so that the turn after a stop or a crash knows what was done. */
  async #begin(): Promise<void> {
    this.hasActed = true;
    this.#request.onDelta({});
    const id = this.#sessionId;
    await this.#host.saveSession(id === undefined ? undefined : { id, instructionsHash: this.#instructionsHash });
  }

  async #reserveNextCall(): Promise<void> {
    if (!this.#host.reserveNextCall) return;
    this.noteUsage();
    await this.#host.reserveNextCall(this.#resultTokens);
    this.#resultTokens = 0;
  }

  #stream(kind: (typeof KINDS)[number], piece: string | undefined): void {
    if (!piece) return;
    this.#request.onDelta({ [kind]: this.#gaps[kind] + piece });
    this.#gaps[kind] = "";
  }

  #keep(kind: (typeof KINDS)[number], passage: string | undefined): void {
    if (!passage?.trim()) return;
    if (kind === "text") {
      if (this.#isAfterTool && this.#host.wantsConclusionOnly) this.#passages.text = [];
      this.#isAfterTool = false;
    }
    this.#passages[kind].push(passage);
    this.#gaps[kind] = "\n\n";
  }
}
