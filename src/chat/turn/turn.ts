import { type AgentResources, loadResources } from "../../agent/agents/resources.js";
import { refineEstimate } from "../../agent/context/history.js";
import { lazily } from "../../base/lazily.js";
import type { Texts } from "../../base/texts/catalog.js";
import type { Directive } from "../../core/directive.js";
import type { Model, ModelReply, Prompt } from "../../core/provider/provider.js";
import { recordCall } from "../../models/prices/charge.js";
import { estimatePrompt } from "../../models/providers/tokens.js";
import { loadImage } from "../../state/files/images.js";
import { notice } from "../../state/outbox/outbox.js";
import { isGuestInGroup } from "../../state/sessions/inbox.js";
import type { Checkpoint, Session } from "../../state/sessions/session.js";
import { attemptWithinBudget } from "../budgets/attempt.js";
import { reasoning } from "../directives/builtin.js";
import { audienceOf, isElevated, type Settings } from "../directives/settings.js";
import type { Parts } from "../services.js";
import { UNWATCHED, type Watch } from "./drain/crash-watch.js";
import type { FencedSession } from "./fenced-session.js";
import { seesWholeHistory } from "./history-view.js";
import { callModel, type ModelCall } from "./model/call-model.js";
import { ImageLimit } from "./model/image-limit.js";
import { LivePreview } from "./model/preview.js";
import { hostFor, mayServe } from "./model/program-host.js";

type Question = Pick<ModelCall, "prompt" | "watch" | "onFailure" | "failed">;
type Start = Pick<Turn, "session" | "settings" | "checkpoint" | "signal"> & { watch?: Watch };

/** What the steps of one turn have in common. */
export class Turn {
  readonly parts: Parts;
  readonly session: FencedSession;
  readonly signal: AbortSignal;
  readonly texts: Texts;
  readonly live: LivePreview;
  readonly watch: Watch;
  /** The models still to try. After a fallback, the turn stays with the one that answered. */
  #candidates: [Settings, ...Settings[]];
  readonly #resources: () => AgentResources;
  #checkpoint: Checkpoint;
  readonly #imageLimit = new ImageLimit();
  #hasSaidSlow = false;

  constructor(parts: Parts, { session, settings, checkpoint, signal, watch = UNWATCHED }: Start) {
    const { channelId, locale, space, policy } = session.head;
    const { agent } = settings.scope;
    const fallbacks = agent.fallbacks.filter(
      (model) => model !== settings.scope.model && mayServe(parts.config, model, session.head),
    );

    this.parts = parts;
    this.session = session;
    this.signal = signal;
    this.watch = watch;
    this.texts = parts.registry.catalog.texts(locale);
    this.#resources = lazily(() =>
      loadResources(parts, {
        agent,
        channelId,
        space,
        checklistOnly: policy.files === "checklist",
        isElevated: isElevated(settings, session.head, session.head.replyTo.conversation),
        extraTools: policy.extraTools,
        audience: audienceOf(settings, session.head, session.head.replyTo.conversation, policy),
        isGuestInGroup: isGuestInGroup(session.head),
      }),
    );
    this.#candidates = [settings, ...fallbacks.map(({ ref }) => settings.with({ model: ref }))];
    this.#checkpoint = checkpoint;
    this.live = new LivePreview(parts, session.head, {
      texts: this.texts,
      // In a stream, the finished reasoning takes over from its preview.
      showsReasoning:
        settings.get(reasoning) === "stream" || (settings.get(reasoning) === "on" && policy.progress === "stream"),
    });
    if (policy.progress === "none") this.live.stop();
  }

  /** Those that the message was sent under, for the model now in use. */
  get settings(): Settings {
    return this.#candidates[0];
  }

  /** A setting as of `now`: a directive sent since the message governs, even over one inside it. */
  latest<Value extends string>(directive: Directive<Value>, now: Session): Value {
    const { name } = directive;
    const hasChanged = now.revisions[name] !== this.session.head.revisions[name];
    return (hasChanged ? this.settings.with({ [name]: now.overrides[name] ?? null }) : this.settings).get(directive);
  }

  /** Read on first use, within a step, so that a workspace that cannot be read fails the turn like anything else. */
  get resources(): AgentResources {
    return this.#resources();
  }

  get checkpoint(): Checkpoint {
    return this.#checkpoint;
  }

  /** The checkpoint to store with a step that got somewhere. */
  advance(changes: Partial<Checkpoint> = {}): Checkpoint {
    return this.amend({ attempts: 1, runningTool: undefined, ...changes });
  }

  amend(changes: Partial<Checkpoint>): Checkpoint {
    this.#checkpoint = { ...this.#checkpoint, ...changes };
    return this.#checkpoint;
  }

  /** For a budget: the estimate of this conversation's prompt, or more if the provider has counted more. */
  promptSize(prompt: Prompt, model: Model): number {
    const { session } = this;
    const estimate = estimatePrompt(prompt).total;
    const entries = seesWholeHistory(session) ? session.history : session.turnEntries;
    return Math.max(estimate, refineEstimate(estimate, entries, model));
  }

  /** Calls the model within the budgets, and keeps the person informed if that takes retries or another model. */
  ask(call: Question): Promise<ModelReply> {
    return this.watch.waitFor(() => this.#callModel(call));
  }

  #callModel(call: Question): Promise<ModelReply> {
    const { session, texts } = this;
    const isAside = !call.watch;
    return callModel({
      ...call,
      prompt: (model) => ({ ...call.prompt(model), host: hostFor(this, model, { isAside }) }),
      candidates: this.#candidates,
      turnAgeMs: () => this.parts.store.now() - this.#checkpoint.startedAtMs,
      pauses: this.parts.keyPauses,
      signal: this.signal,
      log: this.parts.log,
      loadImage: (image) => loadImage(this.parts.stateDir, image),
      attempt: async (asked) => {
        const request = await this.#imageLimit.apply(asked, this.parts.config.agents.defaults.imageMaxDimensionPx);
        const estimateInput = () => (isAside ? estimatePrompt(request).total : this.promptSize(request, request.model));
        return attemptWithinBudget(this.parts, { session, isAside, estimateInput }, request);
      },
      onCutShort: ({ ref }) => session.noteCall({ model: ref }),
      onTrial: (model, { usage }) => session.noteCall(recordCall(model, usage)),
      onSlow: async () => {
        if (!this.#hasSaidSlow) await session.commit({ send: [notice(texts.turn.retrying)] });
        this.#hasSaidSlow = true;
      },
      onFallback: async (next) => {
        await session.commit({
          send: [notice(texts.turn.fellBack(this.settings.scope.model.ref, next.scope.model.ref))],
        });
        this.#candidates = [next, ...this.#candidates.slice(this.#candidates.indexOf(next) + 1)];
      },
    }).finally(() => this.live.pause());
  }
}
