import { isValidSlackRequest } from "@slack/bolt";
import { NotYet } from "./errors.js";
import type { Handle, Payload } from "./payloads.js";

/** One endpoint for events, presses and the slash command. */
export function webhook(signingSecret: string, handle: Handle): (request: Request) => Promise<Response> {
  return async (request) => {
    const body = await request.text();
    const headers = {
      "x-slack-signature": request.headers.get("x-slack-signature") ?? "",
      "x-slack-request-timestamp": Number(request.headers.get("x-slack-request-timestamp")),
    };
    if (!isValidSlackRequest({ signingSecret, body, headers }))
      return new Response("The signature is wrong, or more than five minutes old.", { status: 401 });

    try {
      const answer = await handle(parse(body, request.headers.get("content-type")));
      return answer ? Response.json(answer) : new Response();
    } catch (error) {
      if (error instanceof NotYet) return new Response(error.message, { status: 503 });
      throw error;
    }
  };
}

/** An event is JSON, a command is a form, and a press is JSON in a form. */
function parse(body: string, contentType: string | null): Payload {
  if (contentType?.startsWith("application/json")) return JSON.parse(body);
  const form = new URLSearchParams(body);
  return JSON.parse(form.get("payload") ?? JSON.stringify(Object.fromEntries(form)));
}
