import type { CallModel } from "../../../core/provider/provider.js";
import { type Chunk, readReply } from "./chat-reply.js";
import { chatRequestBody } from "./chat-request.js";
import { postForStream, toFailure } from "./openai-client.js";
import { oncePerKey } from "./transport.js";

/** The ids of the models that OpenRouter has refused to stop thinking. For these, `off` asks for little. */
const alwaysThinkingFor = oncePerKey(() => new Set<string>());

export const call: CallModel = async (request) => {
  const { model } = request;
  const alwaysThinking = alwaysThinkingFor(request);
  const thinking = request.thinking === "off" && alwaysThinking.has(model.id) ? "low" : request.thinking;
  const body = chatRequestBody({ ...request, thinking });
  try {
    return await readReply(await postForStream<Chunk>(request, "/chat/completions", body), request.onDelta);
  } catch (error) {
    const failure = toFailure(error, model.endpoint);
    if (thinking !== "off" || !/reasoning is mandatory/i.test(failure.message)) throw failure;
    alwaysThinking.add(model.id);
    return call(request);
  }
};
