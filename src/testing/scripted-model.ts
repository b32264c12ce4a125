import { type FailureKind, ModelFailure } from "../core/provider/failure.js";
import type { ModelFacts, ModelReply, ModelRequest, Provider } from "../core/provider/provider.js";
import { makeUsage, type Usage } from "../core/provider/usage.js";

/** What the model does when it is next asked. */
export interface ScriptStep {
  text?: string;
  reasoning?: string;
  /** The name of a tool to call, with `input`. */
  call?: string;
  input?: unknown;
  /** Several calls in one reply. */
  calls?: { name: string; input?: unknown }[];
  /** Fails as a provider would. Natter retries what it would retry in earnest, which takes the next step. */
  fail?: FailureKind;
  /** Defaults to 100 tokens in and 10 out. */
  usage?: Partial<Omit<Usage, "total">>;
  /** Holds the answer back until this resolves. */
  after?: Promise<unknown>;
}

/** What the model was asked. */
export type SeenRequest = Pick<ModelRequest, "system" | "messages" | "tools" | "thinking">;

export interface ScriptedModel {
  /** `scripted/model` */
  readonly ref: string;
  readonly provider: Provider;
  /** The steps that are left. Push to add more. */
  readonly script: ScriptStep[];
  readonly requests: SeenRequest[];
  /** The requests that came when no step was left. `testBot` throws at any. */
  readonly unanswered: SeenRequest[];
}

const FACTS: ModelFacts = { reasoning: true, contextWindow: 200_000, cost: { input: 3, output: 15 } };

/**
 * A model that takes the given steps in order, or asks a function for each. Unless `facts` say otherwise, it reasons,
 * and a million tokens cost $3 in and $15 out.
 *
 * @example
 * scriptedModel([{ call: "order_status", input: { orderId: "A7" } }, { text: "It ships today." }]);
 */
export function scriptedModel(
  steps: readonly ScriptStep[] | ((request: SeenRequest) => ScriptStep) = [],
  facts: ModelFacts = {},
): ScriptedModel {
  const script = typeof steps === "function" ? [] : [...steps];
  const requests: SeenRequest[] = [];
  const unanswered: SeenRequest[] = [];

  async function call({ system, messages, tools, thinking, onDelta }: ModelRequest): Promise<ModelReply> {
    const request = structuredClone({ system, messages, tools, thinking });
    const number = requests.push(request);
    const step = script.shift() ?? (typeof steps === "function" ? steps(request) : undefined);
    if (!step) {
      unanswered.push(request);
      throw new ModelFailure("rejected", "the script has run out");
    }

    await step.after;
    if (step.fail) throw new ModelFailure(step.fail, "as scripted");
    onDelta({ text: step.text, reasoning: step.reasoning });
    return replyFor(step, `scripted_${number}`);
  }

  const provider: Provider = { id: "scripted", describeModel: () => ({ ...FACTS, ...facts }), call };
  return { ref: "scripted/model", provider, script, requests, unanswered };
}

function replyFor({ text = "", reasoning = "", call, input, calls = [], usage }: ScriptStep, id: string): ModelReply {
  const all = call ? [{ name: call, input }, ...calls] : calls;
  return {
    text,
    reasoning,
    toolCalls: all.map(({ name, input = {} }, i) => ({
      id: i === 0 ? id : `${id}_${i}`,
      name,
      arguments: JSON.stringify(input),
    })),
    usage: makeUsage({ input: 100, output: 10, ...usage }),
    ending: "complete",
  };
}
