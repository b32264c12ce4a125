import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import {
  type AgentContext,
  type ContentBlock,
  RequestError,
  type RequestPermissionResponse,
  type SessionConfigOption,
  type SessionUpdate,
  type StopReason,
} from "@agentclientprotocol/sdk";
import { oneAtATime } from "../../base/runners.js";
import { type Approval, approvalIn } from "../../server/api/approvals.js";
import type { ChatMessage, GatewayClient, SessionRow } from "../../server/api/client.js";
import { MAX_PAGE_LENGTH } from "../../server/api/limits.js";
import { fileUpdates } from "./files.js";
import { configOptionsOf, readPrompt, toCommand } from "./shapes.js";
import { codeContent, Updates } from "./updates.js";

/** An editor folds tool calls and thoughts away itself, so it gets all of them. */
const SHOW_EVERYTHING = { verbose: "full", reasoning: "on" };

const STOP_REASONS = { length: "max_tokens", refusal: "refusal", step_limit: "max_turn_requests" } as const;

/** One of the owner's chats, as an editor sees it. Its id is the chat's name. */
export class AcpSession {
  readonly #gateway: GatewayClient;
  readonly #editor: AgentContext;
  readonly #chat: string;
  readonly #updates = new Updates();
  readonly #inOrder = oneAtATime();
  #stopListening: (() => void)[] = [];
  #key = "";
  #options: SessionConfigOption[] = [];
  #approval: Approval | undefined;
  #stopReason: StopReason = "end_turn";
  #turn: AbortController | undefined;
  #stopStored: Promise<unknown> | undefined;

  constructor(gateway: GatewayClient, editor: AgentContext, chat: string) {
    this.#gateway = gateway;
    this.#editor = editor;
    this.#chat = chat;
  }

  async start(): Promise<SessionConfigOption[]> {
    const { session } = await this.#gateway.call("chat.history", { chat: this.#chat, limit: 1 });
    await this.#gateway.call("sessions.patch", { key: session.key, overrides: SHOW_EVERYTHING });
    return this.load();
  }

  async load(): Promise<SessionConfigOption[]> {
    const gateway = this.#gateway;
    const earlier = await this.#history();
    const { messages: latest, session } = await gateway.follow(this.#chat, MAX_PAGE_LENGTH);
    const messages = [...earlier.filter(({ seq }) => seq < (latest[0]?.seq ?? 0)), ...latest];
    if (messages.length === 0 && Object.keys(session.overrides).length === 0) {
      throw RequestError.resourceNotFound(this.#chat);
    }
    this.#key = session.key;
    this.#options = configOptionsOf(session);
    for (const message of messages) this.#onMessage(message, { isReplayed: true });
    if (!session.busy) this.#approval = undefined;
    this.#tell(this.#updates.endTurn());

    this.#stopListening = [
      gateway.on("chat.message", ({ chat, message }) => chat === this.#chat && this.#onMessage(message)),
      gateway.on("chat.preview", ({ chat, preview }) => {
        if (chat === this.#chat && preview) this.#tell(this.#updates.ofPreview(preview));
      }),
      gateway.on("sessions.changed", ({ session }) => session.key === this.#key && this.#onSession(session)),
    ];
    await this.#told();
    // Not awaited: an editor knows of a new session only once this has been answered.
    void this.#offerCommands();
    return this.#options;
  }

  async set(name: string, value: string): Promise<SessionConfigOption[]> {
    if (!this.#options.some(({ id }) => id === name)) {
      throw RequestError.invalidParams(undefined, `There is no option "${name}".`);
    }
    const { session } = await this.#gateway.call("sessions.patch", { key: this.#key, overrides: { [name]: value } });
    return configOptionsOf(session);
  }

  /** `withdrawn` is the protocol's other way to cancel: by the request, and not by the session. */
  async prompt(prompt: readonly ContentBlock[], withdrawn: AbortSignal): Promise<StopReason> {
    if (this.#turn) throw RequestError.invalidRequest(undefined, "This session is still answering a prompt.");
    const chat = this.#chat;
    const said = readPrompt(prompt);
    this.#turn = new AbortController();
    this.#stopReason = "end_turn";
    const { signal } = this.#turn;
    const cancel = () => void this.cancel();
    withdrawn.addEventListener("abort", cancel);
    this.#tell(this.#updates.endTurn());

    try {
      await this.#gateway.call("chat.send", { chat, idempotencyKey: randomUUID(), ...said });
      for (;;) {
        await this.#gateway.call("chat.wait", { chat });
        const approval = this.#approval;
        this.#approval = undefined;
        if (!approval || signal.aborted) return signal.aborted ? "cancelled" : this.#stopReason;
        await this.#ask(approval, signal);
      }
    } catch (error) {
      if (signal.aborted) return "cancelled";
      throw error;
    } finally {
      withdrawn.removeEventListener("abort", cancel);
      this.#turn = undefined;
      this.#tell(this.#updates.endTurn(signal.aborted ? "failed" : "completed"));
      await this.#told();
    }
  }

  async cancel(): Promise<void> {
    if (this.#turn && !this.#turn.signal.aborted) {
      this.#turn.abort();
      // A stop that the gateway never got must not keep the session from closing.
      this.#stopStored = this.#gateway.call("chat.abort", { chat: this.#chat }).catch(() => {});
    }
    await this.#stopStored;
  }

  close(): void {
    for (const stop of this.#stopListening) stop();
    this.#gateway.unfollow(this.#chat);
  }

  /** The whole chat. It is read before the chat is followed, as nothing may wait between that and listening. */
  async #history(): Promise<ChatMessage[]> {
    const pages: ChatMessage[][] = [];
    for (;;) {
      const before = pages.at(-1)?.[0]?.seq;
      const { messages, hasMore } = await this.#gateway.call("chat.history", {
        chat: this.#chat,
        before,
        limit: MAX_PAGE_LENGTH,
      });
      pages.push(messages);
      if (!hasMore) return pages.reverse().flat();
    }
  }

  /** Anything but a clear yes is a no, an editor's failure to ask included. */
  async #ask({ request, approve, deny }: Approval, signal: AbortSignal): Promise<void> {
    const toolCallId = request.id;
    const toolCall = { toolCallId, title: request.code ?? request.text ?? "", content: codeContent(request.code) };
    this.#tell([{ sessionUpdate: "tool_call", ...toolCall, status: "pending" }]);
    await this.#told();

    const asked: Promise<RequestPermissionResponse> = this.#editor.request("session/request_permission", {
      sessionId: this.#chat,
      toolCall,
      options: [
        { optionId: "approve", name: approve.label, kind: "allow_once" },
        { optionId: "deny", name: deny.label, kind: "reject_once" },
      ],
    });
    const answer = await Promise.race([asked.catch(() => undefined), once(signal, "abort").then(() => undefined)]);
    const outcome = answer?.outcome;
    const isApproved = outcome?.outcome === "selected" && outcome.optionId === "approve" && !signal.aborted;
    this.#tell([{ sessionUpdate: "tool_call_update", toolCallId, status: isApproved ? "completed" : "failed" }]);

    if (outcome?.outcome === "cancelled") await this.cancel();
    const { command } = isApproved ? approve : deny;
    if (signal.aborted) await this.#stopStored;
    else await this.#gateway.call("chat.press", { chat: this.#chat, idempotencyKey: randomUUID(), command });
  }

  #onMessage(message: ChatMessage, { isReplayed = false } = {}): void {
    this.#approval = approvalIn(message) ?? this.#approval;
    if (message.endedBy) this.#stopReason = STOP_REASONS[message.endedBy];
    if (isReplayed || message.kind !== "user") this.#tell(this.#updates.ofMessage(message));
    if (message.files) this.#tell(() => fileUpdates(this.#gateway, this.#chat, message));
  }

  #onSession(session: SessionRow): void {
    const { contextTokens: used, contextWindow: size } = session;
    if (used !== undefined) this.#tell([{ sessionUpdate: "usage_update", used, size }]);

    const configOptions = configOptionsOf(session);
    if (isDeepStrictEqual(configOptions, this.#options)) return;
    this.#options = configOptions;
    this.#tell([{ sessionUpdate: "config_option_update", configOptions }]);
    void this.#offerCommands();
  }

  /** If the gateway has gone, the process is about to say so. */
  async #offerCommands(): Promise<void> {
    const menu = await this.#gateway.call("menu.list", { key: this.#key }).catch(() => undefined);
    if (menu)
      this.#tell([{ sessionUpdate: "available_commands_update", availableCommands: menu.items.map(toCommand) }]);
  }

  /** Later updates wait for those that have to be fetched. The SDK writes in order, and fails only once the editor has gone. */
  #tell(updates: SessionUpdate[] | (() => Promise<SessionUpdate[]>)): void {
    void this.#inOrder(async () => {
      for (const update of Array.isArray(updates) ? updates : await updates())
        this.#editor.notify("session/update", { sessionId: this.#chat, update }).catch(() => {});
    });
  }

  /** Resolves once every update so far has been handed to the SDK. */
  #told(): Promise<void> {
    return this.#inOrder(async () => {});
  }
}
