import { request as forward } from "node:http";
import { sendJson, serveOnLoopback } from "../../../src/testing/http.js";
import type { VendorAnswer } from "../../../src/testing/provider-contract.js";

const MODEL_CALL = /\/(chat|completions|responses|messages)(\?|$)/;

/**
 * Stands before a real server, passes each request on unchanged, and records the calls to a model. Of a scripted answer it
 * plays only what no model can: an HTTP error, or a wait.
 */
export async function startRelay(target: string) {
  const script: VendorAnswer[] = [];
  const requests: { body: unknown; wasAborted: boolean; status?: number }[] = [];

  const { url, close } = await serveOnLoopback(async ({ url = "", method, headers }, response, body) => {
    const record: (typeof requests)[number] = { body: undefined, wasAborted: false };
    if (MODEL_CALL.test(url)) {
      requests.push(Object.assign(record, { body: JSON.parse(body.toString()) }));
      response.once("close", () => (record.wasAborted = !response.writableEnded));
      const { after, error } = script.shift() ?? {};
      await after;
      if (error) return sendJson(response, error.status, { error: { message: "scripted failure" } });
    }

    forward(target + url, { method, headers, agent: false }, (answer) => {
      record.status = answer.statusCode;
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    })
      .on("error", () => response.destroy())
      .end(body);
  });
  return { url, close, script, requests };
}
