import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { args, hasSession, isOld, isSignedOut, must, newSession, perform, print, recorded } from "./stage.mjs";

must(args.slice(0, 3).join(" ") === "app-server --listen stdio://", args.join(" "));

const THREAD = ["model", "cwd", "approvalPolicy", "sandbox", "developerInstructions", "serviceTier"];
const FIELDS = {
  initialize: ["clientInfo", "capabilities"],
  "account/read": ["refreshToken"],
  "thread/start": THREAD,
  "thread/resume": ["threadId", ...THREAD],
  "thread/inject_items": ["threadId", "items"],
  "turn/start": ["threadId", "input", "effort", "summary", "serviceTier"],
};
const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"];

let isInitialized = false;
let thread;
let onDecision;
let calls = 0;
const turnId = randomUUID();

const notify = (method, params) => print({ method, params: { threadId: thread.id, turnId, ...params } });
const item = (started, completed, between) => {
  notify("item/started", { item: started });
  between?.();
  notify("item/completed", { item: { ...started, ...completed } });
};
const count = (more) => {
  const last = { totalTokens: 1020, inputTokens: 1000, cachedInputTokens: 900, outputTokens: 20 };
  notify("thread/tokenUsage/updated", { tokenUsage: { total: { totalTokens: 5000 + 1020 * calls }, last }, ...more });
};
const countCall = () => {
  calls += 1;
  count();
  count();
};

const voice = {
  nothing: () => notify("item/agentMessage/delta", { delta: "" }),
  text: (text) =>
    item({ type: "agentMessage", id: randomUUID(), text: "" }, { text }, () =>
      notify("item/agentMessage/delta", { delta: text }),
    ),
  reasoning: (delta) =>
    item({ type: "reasoning", id: randomUUID(), summary: [], content: [] }, { summary: [delta] }, () =>
      notify("item/reasoning/summaryTextDelta", { delta, summaryIndex: 0 }),
    ),
  command({ id, command, output, failed }) {
    const started = { type: "commandExecution", id, command, status: "inProgress", aggregatedOutput: null };
    item(started, { status: failed ? "failed" : "completed", aggregatedOutput: output });
    countCall();
  },
  delegate() {
    const inner = { threadId: "a-sub-agent", turnId: "inner" };
    notify("turn/started", { ...inner, turn: { id: "inner", status: "inProgress" } });
    notify("item/completed", { ...inner, item: { type: "agentMessage", id: "a", text: "One block" } });
    count(inner);
    count(inner);
  },
};

async function runTurn(turn) {
  notify("turn/started", { turn: { id: turnId, status: "inProgress", error: null } });
  // A change in the rate limits repeats the last count.
  if (thread.isResumed) count();
  // A request of the server's, under an id that the client has also used.
  const decided = new Promise((resolve) => {
    onDecision = resolve;
  });
  print({ id: 4, method: "item/commandExecution/requestApproval", params: { threadId: thread.id } });
  must((await decided).decision === "decline", "an approval that nobody gave");
  notify("turn/completed", { threadId: "a-sub-agent", turn: { id: "other", status: "completed" } });

  const { id: session, params, isResumed } = thread;
  const run = { prompt: turn.input[0].text, instructions: recorded(session), session, isResumed };
  const message = await perform({ ...run, thread: params, turn }, voice);
  if (!message) countCall();
  const error = message ? { message, codexErrorInfo: "other" } : null;
  notify("turn/completed", { turn: { id: turnId, status: message ? "failed" : "completed", error } });
}

function answer(method, params) {
  for (const field of Object.keys(params)) must(FIELDS[method]?.includes(field), `${method} with ${field}`);
  if (method === "initialize") {
    must(params.clientInfo.name && params.clientInfo.version, "a client with no name or version");
    return { result: { userAgent: "stand-in" } };
  }
  must(isInitialized, `${method} before the handshake`);
  if (method === "account/read") {
    return { result: { account: isSignedOut ? null : { type: "chatgpt" }, requiresOpenaiAuth: true } };
  }
  if (method === "turn/start") {
    must(params.threadId === thread.id && EFFORTS.includes(params.effort), "a bad thread or effort");
    setImmediate(runTurn, params);
    return { result: { turn: { id: turnId, status: "inProgress" } } };
  }

  if (method === "thread/inject_items") {
    if (isOld) return { error: { code: -32600, message: `Invalid request: unknown variant \`${method}\`` } };
    const [{ type, role, content }] = params.items;
    must(type === "message" && role === "developer" && content[0].type === "input_text", "an unknown item");
    recorded(thread.id, `${recorded(thread.id)}\n${content[0].text}`);
    return { result: {} };
  }

  const isResumed = method === "thread/resume";
  if (isResumed && !hasSession(params.threadId)) {
    return { error: { code: -32600, message: `no rollout found for thread id ${params.threadId}` } };
  }
  thread = { id: params.threadId ?? newSession(), params, isResumed };
  if (isResumed) count({ turnId: "an-earlier-turn" });
  else recorded(thread.id, params.developerInstructions);
  return { result: { thread: { id: thread.id }, serviceTier: params.serviceTier ?? null } };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialized") isInitialized = true;
  else if (method) print({ id, ...answer(method, params) });
  else onDecision(result);
}
