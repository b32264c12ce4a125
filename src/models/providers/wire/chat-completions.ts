import { brokenStream } from "../../../core/provider/failure.js";
import type { CallModel } from "../../../core/provider/provider.js";
import { type Chunk, readReply } from "./chat-reply.js";
import { chatRequestBody, type Quirk } from "./chat-request.js";
import { postForEvents } from "./openai-stream.js";
import { oncePerKey } from "./transport.js";

/** The refusals by which a server shows a quirk that a model's id did not. */
const REFUSALS: [Quirk, RegExp][] = [
  ["always_thinks", /reasoning is mandatory/i],
  ["no_effort_with_tools", /tools with reasoning_effort are not supported/i],
  ["needs_reply_after_tools", /Unexpected role 'user' after role 'tool'|roles must alternate/i],
];

/** What refusals have shown so far, by model id. */
const quirksFor = oncePerKey(() => new Map<string, Quirk[]>());

export const call: CallModel = async (request) => {
  const { model } = request;
  const learned = quirksFor(request);
  const quirks = learned.get(model.id) ?? [];
  const body = chatRequestBody(request, quirks);
  try {
    return await readReply(postForEvents<Chunk>(request, "/chat/completions", body), request.onDelta);
  } catch (error) {
    const failure = brokenStream(error);
    const quirk = REFUSALS.find(([, sign]) => sign.test(failure.message))?.[0];
    if (!quirk || quirks.includes(quirk)) throw failure;
    learned.set(model.id, [...quirks, quirk]);
    return call(request);
  }
};
