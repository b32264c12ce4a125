import { SocketModeReceiver } from "@slack/bolt";
import { type ChannelContext, NatterError } from "natter/plugin-sdk";
import { socketError } from "./errors.js";
import type { Handle, Payload } from "./payloads.js";
import { clientOptions, silent } from "./sdk.js";

const HELLO_TIMEOUT_MS = 30_000;
// Two drops closer together than this are a fault, which is worth a log line and a pause.
const STEADY_MS = 10_000;
// A gap this short comes every few hours, and is not worth a request for every thread that the bot was ever in.
const BRIEF_GAP_MS = 30_000;
const THREADS_AFTER_BRIEF_GAP = 5;

interface Envelope {
  body: Payload;
  ack(answer?: object): Promise<void>;
}

/** Resolves once connected, and keeps connected until the signal aborts. */
export async function openSocket(
  { appToken, apiRoot }: { appToken: string; apiRoot?: string },
  handle: Handle,
  { context, signal }: { context: ChannelContext; signal: AbortSignal },
): Promise<void> {
  // No App, as that acknowledges an event before anything has seen it. Nor the SDK's own reconnecting, which ends the
  // process with an unhandled rejection if the network is still down.
  const { client } = new SocketModeReceiver({
    appToken,
    logger: silent,
    autoReconnectEnabled: false,
    installerOptions: { clientOptions: clientOptions(apiRoot) },
  });

  client.on("slack_event", ({ body, ack }: Envelope) => {
    // An acknowledgement that is lost only has Slack send the event again. A failure to store it needs a new start.
    handle(body).then((answer) => ack(answer).catch(() => {}), context.fail);
  });

  let droppedAtMs = 0;
  const connect = async () => {
    const timer = setTimeout(() => client.disconnect(), HELLO_TIMEOUT_MS).unref();
    await client
      .start()
      .catch((error) => Promise.reject(socketError(error)))
      .finally(() => clearTimeout(timer));
    client.once("disconnected", reconnect);
  };

  // Slack itself closes the socket every few hours.
  const reconnect = () => {
    if (signal.aborted) return;
    if (Date.now() - droppedAtMs < STEADY_MS) {
      const message = "Slack keeps closing the connection. Check that Socket Mode is on. Natter keeps trying.";
      context.fail(new NatterError(message, { code: "unreachable", retryable: true }));
      return;
    }
    droppedAtMs = Date.now();
    client.once("connected", () =>
      context.catchUp(Date.now() - droppedAtMs < BRIEF_GAP_MS ? { maxThreads: THREADS_AFTER_BRIEF_GAP } : {}),
    );
    connect().catch(context.fail);
  };

  signal.throwIfAborted();
  signal.addEventListener("abort", () => client.disconnect());
  await connect();
}
