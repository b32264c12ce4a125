import type { SessionUpdate, ToolCallContent, ToolCallStatus } from "@agentclientprotocol/sdk";
import { FAILURE_MARK } from "../../chat/reply/bubbles.js";
import { approvalIn } from "../../server/api/approvals.js";
import type { ChatMessage, ChatPreview } from "../../server/api/client.js";

const CHUNKS = { answer: "agent_message_chunk", thinking: "agent_thought_chunk", user: "user_message_chunk" } as const;
const OVERLAP_CHARS = 200;

const chunk = (kind: keyof typeof CHUNKS, text: string): SessionUpdate[] =>
  text ? [{ sessionUpdate: CHUNKS[kind], content: { type: "text", text } }] : [];

/** An editor has its own heading and frame for thoughts. */
const bareThought = (markdown: string) => markdown.replace(/^\*\*.*\*\*\n\n/, "").replace(/^> ?/gm, "");

function fenced(code: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${code}\n${fence}`;
}

export const codeContent = (code?: string): ToolCallContent[] | undefined =>
  code === undefined ? undefined : [{ type: "content", content: { type: "text", text: fenced(code) } }];

/** Turns a chat's events into ACP's. A preview holds all the text so far, while an editor only ever appends. */
export class Updates {
  /** What has been sent of the answer that is being written: a piece for each of the turn's steps that was seen. */
  #pieces: string[] = [];
  #thought = "";
  #openCalls: { id: string; title: string }[] = [];
  /** The end of a thought, which must not cut into the answer that has begun. */
  #held: SessionUpdate[] = [];
  #hasSpoken = false;

  ofPreview({ kind, markdown }: ChatPreview): SessionUpdate[] {
    if (kind === "thinking") return this.#think(markdown);
    const text = markdown.trim();
    const last = this.#pieces.at(-1);
    const goesOn = last !== undefined && text.startsWith(last);
    this.#pieces = [...(goesOn ? this.#pieces.slice(0, -1) : this.#pieces), text];
    return goesOn ? chunk("answer", text.slice(last.length)) : this.#paragraphs(text);
  }

  ofMessage(message: ChatMessage): SessionUpdate[] {
    const { kind, text = "", markdown = "", code, footer } = message;
    if (approvalIn(message)) return [];
    if (kind === "tool") return this.#ofBubble(message);
    if (kind === "user") return [...this.endTurn(), ...chunk(kind, text)];
    if (kind === "answer") return [...this.#finish(markdown), ...this.#paragraphs(footer), ...this.#held.splice(0)];
    if (kind !== "thinking") return this.#paragraphs(text, markdown, code && fenced(code), footer);

    this.#held.push(...this.#think(markdown));
    this.#thought = "";
    return this.#pieces.length > 0 ? [] : this.#held.splice(0);
  }

  /** Below `/verbose full`, only a failure is reported, so what is still open went well unless it was stopped. */
  endTurn(status: ToolCallStatus = "completed"): SessionUpdate[] {
    this.#pieces = [];
    this.#thought = "";
    this.#hasSpoken = false;
    const ends = this.#openCalls
      .splice(0)
      .map(({ id }): SessionUpdate => ({ sessionUpdate: "tool_call_update", toolCallId: id, status }));
    return [...this.#held.splice(0), ...ends];
  }

  /** The answer joins the text of every step. What was missed of an earlier one cannot be added to it any more. */
  #finish(answer: string): SessionUpdate[] {
    const pieces = this.#pieces.splice(0);
    let [start, end] = [-1, 0];
    for (const piece of pieces) {
      start = `\n\n${answer}`.indexOf(`\n\n${piece}`, end);
      if (start >= 0) end = start + piece.length;
    }
    if (start < 0) return this.#paragraphs(answer);

    const earlier = answer.slice(0, start).split("\n\n");
    const missed = earlier.filter((paragraph) => !pieces.some((piece) => piece.includes(paragraph)));
    this.#held.push(...missed.flatMap((paragraph) => chunk("thinking", `\n\n${paragraph}`)));
    return chunk("answer", answer.slice(end));
  }

  /** The preview of a long thought holds only its end, so the point to go on from is found by what was sent last. */
  #think(markdown: string): SessionUpdate[] {
    const [sent, text] = [this.#thought, bareThought(markdown).trim()];
    this.#thought = text;
    const overlap = text.startsWith(sent) ? sent : sent.slice(-OVERLAP_CHARS);
    const at = text.indexOf(overlap);
    return chunk("thinking", at < 0 ? `\n\n${text}` : text.slice(at + overlap.length));
  }

  #paragraphs(...parts: (string | undefined)[]): SessionUpdate[] {
    const text = parts.filter(Boolean).join("\n\n");
    if (!text) return [];
    const gap = this.#hasSpoken ? "\n\n" : "";
    this.#hasSpoken = true;
    return chunk("answer", gap + text);
  }

  /** A bubble with a result or a failure ends a call. They carry no call's id, but come in the order of the calls. */
  #ofBubble({ id, text: title = "", code }: ChatMessage): SessionUpdate[] {
    const hasFailed = title.startsWith(FAILURE_MARK);
    if (!hasFailed && code === undefined) {
      this.#openCalls.push({ id, title });
      return [{ sessionUpdate: "tool_call", toolCallId: id, title, status: "in_progress" }];
    }

    const end = { status: hasFailed ? "failed" : "completed", content: codeContent(code) } as const;
    const call = this.#openCalls.find((open) => open.title.startsWith(title)) ?? this.#openCalls[0];
    this.#openCalls = this.#openCalls.filter((open) => open !== call);
    return call
      ? [{ sessionUpdate: "tool_call_update", toolCallId: call.id, ...end }]
      : [{ sessionUpdate: "tool_call", toolCallId: id, title, ...end }];
  }
}
