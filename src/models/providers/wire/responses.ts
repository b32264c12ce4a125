import type { ResponseStreamEvent } from "openai/resources/responses/responses";
import { brokenStream } from "../../../core/provider/failure.js";
import type { CallModel } from "../../../core/provider/provider.js";
import { postForEvents } from "./openai-stream.js";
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
        : postForEvents<ResponseStreamEvent>(request, "/responses", { ...body, stream: true });
    return await readResponse(events, request.onDelta);
  } catch (error) {
    const failure = brokenStream(error);
    // An organization that OpenAI has not verified is refused the whole request for asking.
    if (!body.reasoning?.summary || !/verified to generate reasoning summaries/.test(failure.message)) throw failure;
    account.getsSummaries = false;
    return call(request);
  }
};
