import { randomUUID } from "node:crypto";
import type { Texts } from "../../../base/texts/catalog.js";
import type { ModelRequest } from "../../../core/provider/provider.js";
import { noteOmittedOpeningTag, omitsOpeningTag } from "../../../state/caches/caches.js";
import type { BotEvent } from "../../../state/events.js";
import type { Origin } from "../../../state/sessions/inbox.js";
import type { Broadcast, Store } from "../../../storage/backend.js";
import { answerSoFar, thinkingMarkdown } from "../../reply/answer.js";
import { separateReasoningSoFar } from "../../reply/reasoning-tags.js";
import { withoutTemplateMarkupSoFar } from "../../reply/template-markup.js";
import type { Parts } from "../../services.js";
import { needsReview } from "../review.js";

// An answer that comes sooner than these needs neither, and is one call to the platform.
const TYPING_AFTER_MS = 150;
const PREVIEW_EVERY_MS = 400;
const TYPING_EVERY_MS = 4000;
// A preview may be skipped, and some platforms remove one after half a minute.
const TOOL_LINE_EVERY_MS = 10_000;
const MAX_REASONING_CHARS = 1500;
const LONG_CHARS = 8000;
const MIN_GROWTH = 0.1;

/** A preview costs as much as all the text so far. Waiting for a long text to grow by a share keeps the sum in proportion. */
export function isPreviewDue(length: number, lengthAtLast: number): boolean {
  return length <= LONG_CHARS || length >= lengthAtLast * (1 + MIN_GROWTH);
}

/** Shows that a turn is at work: typing, and where the channel can, the text as it is written and the running tool. */
export class LivePreview {
  /** Whether the model's text is shown as it is written. */
  readonly showsOutput: boolean;
  /** Whether `showTool` shows anything. */
  readonly showsTools: boolean;
  readonly #broadcast: Broadcast<BotEvent>;
  readonly #store: Store;
  readonly #origin: Origin;
  readonly #texts: Texts;
  readonly #showsReasoning: boolean;
  readonly #id = randomUUID();
  #typing: NodeJS.Timeout;
  #nextPreview: NodeJS.Timeout | undefined;
  #nextToolLine: NodeJS.Timeout | undefined;
  #unshownToolLine: (() => string) | undefined;
  /** What the current attempt has streamed. */
  #output: { model: string; text: string; reasoning: string } | undefined;
  /** The length of the text when it was last looked at. */
  #seenLength = 0;
  #showing: "output" | "tool" | undefined;
  /** A platform's own preview can outlast its withdrawal. */
  #hasShown = false;

  constructor(
    parts: Pick<Parts, "broadcast" | "store" | "registry">,
    origin: Origin,
    { texts, showsReasoning }: { texts: Texts; showsReasoning: boolean },
  ) {
    this.showsOutput = origin.canPreview && !needsReview(parts);
    this.showsTools = origin.canPreview && !origin.overheard && origin.policy.progress === "draft";
    this.#broadcast = parts.broadcast;
    this.#store = parts.store;
    this.#origin = origin;
    this.#texts = texts;
    this.#showsReasoning = showsReasoning;
    this.#typing = setTimeout(() => this.#type(), TYPING_AFTER_MS);
  }

  /** Starts the preview over, for a new attempt. */
  watch(model: string): ModelRequest["onDelta"] {
    if (!this.showsOutput) {
      // The answer must not take over a tool's draft, as an edit notifies nobody.
      return ({ text }) => (text ? this.#withdraw() : undefined);
    }
    // A tool's line stays until there is text. A new draft for each step would notify the person each time.
    if (this.#showing !== "tool") this.#withdraw();
    this.#seenLength = 0;
    const output = { model, text: "", reasoning: "" };
    this.#output = output;

    return ({ text = "", reasoning = "" }) => {
      // The answer must be a new message, as an edit notifies nobody.
      if (text && this.#showing === "tool") this.#withdraw();
      output.text += text;
      output.reasoning += reasoning;
      this.#nextPreview ??= setTimeout(() => this.#preview().catch(() => {}), PREVIEW_EVERY_MS);
    };
  }

  /** Until the next `pause`. A quick tool shows nothing, and of calls in quick succession only the last one shows. */
  showTool(markdown: () => string): void {
    if (!this.showsTools) return;
    const isDueSoon = this.#unshownToolLine !== undefined;
    this.#unshownToolLine = markdown;
    if (isDueSoon) return;

    const showAfter = (delayMs: number, line: () => string) => {
      clearTimeout(this.#nextToolLine);
      this.#nextToolLine = setTimeout(() => show(this.#unshownToolLine ?? line).catch(() => {}), delayMs);
    };
    const show = async (line: () => string) => {
      this.#unshownToolLine = undefined;
      this.#publish({ kind: "answer", markdown: line(), isTool: true });
      this.#showing = "tool";
      showAfter(TOOL_LINE_EVERY_MS, line);
    };
    showAfter(PREVIEW_EVERY_MS, markdown);
  }

  /** No preview can foresee a closing tag that had no opening one, so from now on this model's waits for it. */
  async rememberOrphanClose(model: string): Promise<void> {
    await noteOmittedOpeningTag(this.#store, model);
  }

  pause(): void {
    this.#unshownToolLine = undefined;
    clearTimeout(this.#nextToolLine);
    clearTimeout(this.#nextPreview);
    this.#nextPreview = undefined;
    this.#output = undefined;
  }

  stop(): void {
    this.pause();
    if (this.#hasShown) this.#broadcast.publish({ type: "preview_ended", to: this.#origin.replyTo, isLast: true });
    this.#hasShown = false;
    this.#showing = undefined;
    clearTimeout(this.#typing);
  }

  #withdraw(): void {
    if (this.#showing) this.#broadcast.publish({ type: "preview_ended", to: this.#origin.replyTo });
    this.#showing = undefined;
  }

  #publish(shown: { kind: "answer" | "thinking"; markdown: string; isTool?: true }): void {
    this.#hasShown = true;
    this.#broadcast.publish({ type: "preview", to: this.#origin.replyTo, id: this.#id, ...shown });
  }

  #type(): void {
    this.#broadcast.publish({ type: "typing", to: this.#origin.replyTo });
    this.#typing = setTimeout(() => this.#type(), TYPING_EVERY_MS);
  }

  async #preview(): Promise<void> {
    const omitsTag = await omitsOpeningTag(this.#store, this.#output?.model ?? "");
    const output = this.#output;
    this.#nextPreview = undefined;
    if (!output || !isPreviewDue(output.text.length, this.#seenLength)) return;
    this.#seenLength = output.text.length;

    const separated = separateReasoningSoFar(output.text);
    const answer = answerSoFar(separated, omitsTag);
    const reasoning = (withoutTemplateMarkupSoFar(output.reasoning).text + separated.reasoning).slice(
      -MAX_REASONING_CHARS,
    );

    const thinking = this.#showsReasoning && reasoning.trim() ? thinkingMarkdown(reasoning, this.#texts) : "";
    if (!answer && !thinking) return;

    this.#showing = "output";
    this.#publish({ kind: answer ? "answer" : "thinking", markdown: answer || thinking });
  }
}
