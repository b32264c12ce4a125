import type { CallModel } from "../provider.js";
import { type Chunk, readReply } from "./chat-reply.js";
import { chatRequestBody } from "./chat-request.js";
import { postForStream, toFailure } from "./openai-client.js";

export const call: CallModel = async (request) => {
  const body = chatRequestBody(request);
  try {
    return await readReply(await postForStream<Chunk>(request, "/chat/completions", body), request.onDelta);
  } catch (error) {
    throw toFailure(error, request.model.endpoint);
  }
};
