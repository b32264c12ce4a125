import { randomUUID } from "node:crypto";
import type { Key } from "node:readline";
import { codeOf, messageOf } from "../../base/errors.js";
import { isBlank } from "../../chat/directives/scan.js";
import { approvalIn } from "../../server/api/approvals.js";
import type { ChatMessage, ChatPreview, GatewayClient, MenuRow, Params, SessionRow } from "../../server/api/client.js";
import { MAX_PAGE_LENGTH } from "../../server/api/limits.js";
import { cellsOf, type Row, splitLines } from "./cells.js";
import { complete } from "./completion.js";
import { Downloads } from "./downloads.js";
import { Editor } from "./editor.js";
import { compose, type State } from "./frame.js";
import { type Input, readKeyboard } from "./keyboard.js";
import { layOut } from "./messages.js";
import { type Output, Screen } from "./screen.js";

const SHOWN_AGAIN = 10;
const VERDICTS = new Map<string, "approve" | "deny">([
  ["y", "approve"],
  ["yes", "approve"],
  ["n", "deny"],
  ["no", "deny"],
]);

export interface Terminal {
  input: Input;
  output: Output;
  hasColor: boolean;
}

/** One chat on a terminal. It ends when the client closes, and leaves by closing it. */
export class TerminalChat {
  readonly #client: GatewayClient;
  readonly #chat: string;
  readonly #terminal: Terminal;
  readonly #screen: Screen;
  readonly #downloads: Downloads;
  readonly #state: Omit<State, "session"> = { isBusy: false, isConnected: true, unsent: 0 };
  /** Set for as long as the terminal is ours. */
  #session: SessionRow | undefined;
  #editor = new Editor([]);
  #menu: readonly MenuRow[] = [];
  #preview: { source: ChatPreview; rows: Row[] } | undefined;
  #finished: Row[][] = [];
  #lastKind: ChatMessage["kind"] | undefined;
  #isStopping = false;
  #nextDraw: NodeJS.Immediate | undefined;

  readonly #keys: Record<string, () => void> = {
    return: () => this.#submit(),
    enter: () => this.#editor.insert("\n"),
    "alt-return": () => this.#editor.insert("\n"),
    tab: () => this.#editor.insert(complete(this.#editor.beforeCursor, this.#menu).addition),
    "ctrl-c": () => this.#interrupt(),
    "ctrl-d": () => (this.#editor.text ? this.#editor.press("", { name: "delete" }) : this.#client.close()),
    "ctrl-l": () => this.#screen.clear(),
  };

  constructor(client: GatewayClient, chat: string, terminal: Terminal) {
    this.#client = client;
    this.#chat = chat;
    this.#terminal = terminal;
    this.#downloads = new Downloads(client, chat, (text) => this.warn(text));
    this.#screen = new Screen(terminal.output, terminal.hasColor);
  }

  get isOpen(): boolean {
    return this.#session !== undefined;
  }

  /** Rejects with the reason for which the client closed. */
  async run(): Promise<never> {
    const { input, output } = this.#terminal;
    const { messages, session } = await this.#client.follow(this.#chat, MAX_PAGE_LENGTH);
    this.#editor = new Editor(messages.flatMap(({ kind, text }) => (kind === "user" && text) || []));
    for (const message of messages.slice(-SHOWN_AGAIN)) this.#onMessage(message);
    this.#onBusy(session.busy);
    this.#onSession(session);

    const onResize = () => this.#onPreview(this.#preview?.source);
    output.on("resize", onResize);
    input.once("end", () => this.#client.close());
    this.#screen.open();
    const release = readKeyboard(input, {
      onKey: (...pressed) => this.#onKey(...pressed),
      onPaste: (text) => this.#change(() => this.#editor.insert(text)),
    });

    try {
      throw await this.#untilClosed();
    } finally {
      output.off("resize", onResize);
      release();
      this.#draw();
      this.#screen.close();
      this.#session = undefined;
    }
  }

  warn(text: string): void {
    this.#change(() => this.#finished.push([...splitLines(cellsOf(`! ${text}`, "red")), []]));
  }

  #untilClosed(): Promise<Error> {
    const client = this.#client;
    client.on("chat.message", ({ message }) => this.#onMessage(message));
    client.on("chat.preview", ({ preview }) => this.#onPreview(preview ?? undefined));
    client.on("chat.state", ({ busy }) => this.#onBusy(busy));
    // A turn that is at work again has had its answer, perhaps from another window.
    client.on("chat.typing", () => this.#set({ approval: undefined }));
    client.on("sessions.changed", ({ session }) => session.key === this.#session?.key && this.#onSession(session));

    return new Promise((resolve) => {
      client.on("connection", (now) =>
        now.state === "closed" ? resolve(now.error) : this.#set({ isConnected: now.state === "open" }),
      );
    });
  }

  #onMessage(message: ChatMessage): void {
    const { kind } = message;
    const rows = layOut(this.#downloads.take(message), this.#screen.size.columns, { keepsCodeWhole: true });
    // Tool bubbles keep together, so the gap after them waits for what comes next.
    const gapBefore = this.#lastKind === "tool" && kind !== "tool" ? [[]] : [];
    this.#finished.push([...gapBefore, ...rows, ...(kind === "tool" ? [] : [[]])]);
    this.#lastKind = kind;

    if (kind === this.#preview?.source.kind) this.#preview = undefined;
    const mayStillWait = kind === "user" || kind === "notice";
    this.#set({ approval: approvalIn(message) ?? (mayStillWait ? this.#state.approval : undefined) });
  }

  #onPreview(source: ChatPreview | undefined): void {
    this.#change(() => {
      this.#preview = source && { source, rows: layOut(source, this.#screen.size.columns) };
    });
  }

  #onBusy(isBusy: boolean): void {
    this.#isStopping = false;
    this.#set({ isBusy, approval: isBusy ? this.#state.approval : undefined });
  }

  #onSession(session: SessionRow): void {
    const hasNewModel = session.effective.model !== this.#session?.effective.model;
    this.#change(() => {
      this.#session = session;
    });
    if (hasNewModel) this.#report(this.#loadMenu(session.key));
  }

  async #loadMenu(key: string): Promise<void> {
    const { items } = await this.#client.call("menu.list", { key });
    this.#change(() => {
      this.#menu = items;
    });
  }

  #onKey(chord: string, text: string | undefined, key: Key): void {
    this.#change(this.#keys[chord] ?? (() => this.#editor.press(text, key)));
  }

  #submit(): void {
    const message = this.#editor.take();
    if (isBlank(message)) return;
    const params = { chat: this.#chat, idempotencyKey: randomUUID() };
    const verdict = VERDICTS.get(message.trim().toLowerCase());
    const button = verdict && this.#state.approval?.[verdict];

    if (button) {
      this.#set({ approval: undefined });
      this.#report(this.#client.call("chat.press", { ...params, command: button.command }));
    } else {
      void this.#send({ ...params, message });
    }
  }

  async #send(params: Params<"chat.send">): Promise<void> {
    this.#set({ unsent: this.#state.unsent + 1 });
    try {
      await this.#client.call("chat.send", params);
    } catch (error) {
      // After leaving there is no Up, so the screen has the only copy.
      if (codeOf(error) === "closed") this.warn(`This may not have been sent: ${params.message}`);
      else this.warn(`Not sent, and Up brings it back. ${messageOf(error)}`);
    }
    this.#set({ unsent: this.#state.unsent - 1 });
  }

  #interrupt(): void {
    if (this.#state.isBusy && this.#state.isConnected && !this.#isStopping) {
      this.#isStopping = true;
      this.#report(this.#client.call("chat.abort", { chat: this.#chat }));
    } else if (this.#editor.text) this.#editor.take();
    else this.#client.close();
  }

  #report(call: Promise<unknown>): void {
    call.catch((error) => codeOf(error) === "closed" || this.warn(messageOf(error)));
  }

  #set(changes: Partial<State>): void {
    this.#change(() => Object.assign(this.#state, changes));
  }

  /** However many changes come together, they are drawn once. */
  #change(apply: () => void): void {
    apply();
    this.#nextDraw ??= setImmediate(() => this.#draw());
  }

  #draw(): void {
    this.#nextDraw = undefined;
    if (!this.#session) return;
    const view = {
      state: { ...this.#state, session: this.#session },
      preview: this.#preview?.rows ?? [],
      draft: this.#editor,
      candidates: complete(this.#editor.beforeCursor, this.#menu).candidates,
    };
    this.#screen.draw(compose(view, this.#screen.size), this.#finished.splice(0).flat());
  }
}
