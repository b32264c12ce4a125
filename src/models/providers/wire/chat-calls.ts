import type { ToolCall } from "../../../core/provider/provider.js";
import { type Json, newCallId, readArguments } from "../messages.js";

/** A piece of a tool call. OpenAI numbers each call and names it once, but other servers leave out or repeat any field. */
export interface CallPart {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: string | Record<string, Json> | null };
  /** Gemini's signature, which it needs back. */
  extra_content?: Json;
}

interface OpenCall extends Omit<CallPart, "function"> {
  name: string;
  arguments: string;
}

/** Puts the pieces of a reply's tool calls together. */
export class CallGatherer {
  readonly #calls: OpenCall[] = [];

  add(part: CallPart): void {
    const { index, id } = part;
    const name = part.function?.name ?? "";
    const given = part.function?.arguments ?? "";
    const piece = typeof given === "string" ? given : JSON.stringify(given);

    let call = this.#continuedBy(part, piece);
    if (call && piece.trimStart().startsWith("{") && readArguments(call.arguments)) {
      // A second whole object is the next call, unless the server is repeating this one or either is a placeholder.
      const mayBeSameCall = id ? id === call.id : !name;
      if (mayBeSameCall && !name && piece === "{}") return;
      if (mayBeSameCall && [piece, "{}"].includes(call.arguments)) call.arguments = "";
      else call = this.#open({ index, id, name: name || call.name });
    }
    call ??= this.#open({ index, id, name });
    call.id ||= id;
    call.name ||= name;
    call.arguments += piece;
    call.extra_content ??= part.extra_content;
  }

  /** Each has an id of its own, by which its result is matched. */
  get calls(): ToolCall[] {
    return this.#calls.map(({ id, name, arguments: json }, i) => ({
      id: id && this.#calls.findIndex((other) => other.id === id) === i ? id : newCallId(),
      name,
      arguments: json,
    }));
  }

  /** In the order of the calls, or `undefined` if none has any. */
  get extraContents(): Json[] | undefined {
    const contents = this.#calls.map(({ extra_content = null }) => extra_content);
    return contents.some(Boolean) ? contents : undefined;
  }

  #open(call: Omit<OpenCall, "arguments">): OpenCall {
    const opened = { ...call, arguments: "" };
    this.#calls.push(opened);
    return opened;
  }

  #continuedBy({ index, id, function: fields }: CallPart, piece: string): OpenCall | undefined {
    const name = fields?.name;
    const atIndex = this.#calls.filter((call) => call.index === index);
    const call = atIndex.findLast((call) => id && call.id === id) ?? atIndex.at(-1);
    if (name) {
      // A piece from the middle of the arguments starts no call, whatever its id.
      const hasNewId = id && id !== call?.id && /^\s*(?:\{|$)/.test(piece);
      return call?.name && (name !== call.name || hasNewId) ? undefined : call;
    }
    // Some servers number the pieces and not the calls, or number only a call's first piece.
    const last = this.#calls.at(-1);
    const isForLast =
      piece.startsWith("{") && !id && last?.arguments === "" && readArguments(call?.arguments || "none");
    if (call && !isForLast) return call;
    return id ? this.#calls.findLast((call) => call.id === id) : last;
  }
}
