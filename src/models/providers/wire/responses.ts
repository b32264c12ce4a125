import type { ResponseStreamEvent } from "openai/resources/responses/responses";
import type { CallModel } from "../../../core/provider/provider.js";
import { postForStream, toFailure } from "./openai-client.js";
import { readResponse } from "./responses-reply.js";
import { responsesRequestBody } from "./responses-request.js";
import { oncePerKey } from "./transport.js";

const accountFor = oncePerKey(() => ({ getsSummaries: true }));

export const call: CallModel = async (request) => {
  const account = accountFor(request);
  const body = responsesRequestBody(request, account);
  try {
    const events =
      request.params.transport === "websocket"
        ? (await import("./responses-socket.js")).eventsOverSocket(request, body)
        : await postForStream<ResponseStreamEvent>(request, "/responses", { ...body, stream: true });
    return await readResponse(events, request.onDelta);
  } catch (error) {
    const failure = toFailure(error, request.model.endpoint);
    // An organization that OpenAI has not verified is refused the whole request for asking.
    if (!body.reasoning?.summary || !/verified to generate reasoning summaries/.test(failure.message)) throw failure;
    account.getsSummaries = false;
    return call(request);
  }
};
