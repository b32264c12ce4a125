import { randomUUID } from "node:crypto";
import { agent, PROTOCOL_VERSION, RequestError, type Stream } from "@agentclientprotocol/sdk";
import { NatterError } from "../../base/errors.js";
import { productInfo } from "../../base/product-info.js";
import type { GatewayClient } from "../../server/api/client.js";
import { AcpSession } from "./session.js";

const CHAT_PREFIX = "acp-";
const FAULTS_OF_THE_CALLER = ["bad_params", "refused"];

/** Serves one editor until it hangs up. Rejects if the gateway's client closes first. */
export async function serveAcp(gateway: GatewayClient, stream: Stream): Promise<void> {
  const sessions = new Map<string, AcpSession>();

  function find(id: string): AcpSession {
    const session = sessions.get(id);
    if (!session) throw RequestError.resourceNotFound(id);
    return session;
  }

  async function open(id: string, how: "start" | "load") {
    sessions.get(id)?.close();
    const session = new AcpSession(gateway, connection.client, id);
    sessions.set(id, session);
    try {
      return { configOptions: await session[how]() };
    } catch (error) {
      await close(id);
      throw error;
    }
  }

  async function close(id: string): Promise<void> {
    const session = find(id);
    sessions.delete(id);
    await session.cancel();
    session.close();
  }

  const connection = agent({ name: "natter" })
    .onRequest("initialize", () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: productInfo(),
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { image: true, embeddedContext: true },
        sessionCapabilities: { close: {} },
      },
    }))
    .onRequest("session/new", async () => {
      const sessionId = CHAT_PREFIX + randomUUID();
      return { sessionId, ...(await explained(open(sessionId, "start"))) };
    })
    .onRequest("session/load", ({ params }) => explained(open(params.sessionId, "load")))
    .onRequest("session/close", ({ params }) => explained(close(params.sessionId)))
    .onRequest("session/prompt", async ({ params, signal }) => ({
      stopReason: await explained(find(params.sessionId).prompt(params.prompt, signal)),
    }))
    .onRequest("session/set_config_option", async ({ params: { sessionId, configId, value } }) => ({
      configOptions: await explained(find(sessionId).set(configId, String(value))),
    }))
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(stream);

  await new Promise((resolve, reject) => {
    connection.closed.then(resolve, reject);
    gateway.on("connection", (now) => now.state === "closed" && reject(now.error));
  });
  // Nobody is left to read these turns.
  await Promise.all([...sessions.keys()].map(close));
}

/** The SDK would report any other error as "Internal error". */
function explained<T>(work: Promise<T>): Promise<T> {
  return work.catch((error) => {
    if (!(error instanceof NatterError)) throw error;
    const { code } = FAULTS_OF_THE_CALLER.includes(error.code)
      ? RequestError.invalidParams()
      : RequestError.internalError();
    throw new RequestError(code, error.message);
  });
}
