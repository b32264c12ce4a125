import { SocketModeReceiver } from "@slack/bolt";
import { type ChannelContext, NatterError, proxyDispatcher } from "natter/plugin-sdk";
import { NotYet, socketError } from "./errors.js";
import type { Handle, Payload } from "./payloads.js";
import { clientOptions, silent } from "./sdk.js";

const HELLO_TIMEOUT_MS = 30_000;
// Two renewals closer together than this are a fault, which is worth a log line and a pause.
const STEADY_MS = 10_000;
// A socket that has been replaced stays open this long, for what is still on its way and for our acknowledgements.
const OVERLAP_MS = 10_000;
// A gap this short comes every few hours, and is not worth a request for every thread that the bot was ever in.
const BRIEF_GAP_MS = 30_000;
const THREADS_AFTER_BRIEF_GAP = 5;
const REFRESH_FRAME = /^\{\s*"type":\s*"disconnect",\s*"reason":\s*"(warning|refresh_requested)"/;

interface Needs {
  appToken: string;
  apiRoot: string | undefined;
  handle: Handle;
  context: ChannelContext;
  signal: AbortSignal;
}

interface Socket {
  /** Resolves once it has closed, or Slack has said that it soon will. */
  ending: Promise<unknown>;
  close(): void;
}

interface Envelope {
  body: Payload;
  ack(answer?: object): Promise<void>;
}

/** Resolves once connected, and keeps connected until the signal aborts. */
export async function openSocket(needs: Needs): Promise<void> {
  keepRenewing(await connect(needs), needs).catch(needs.context.fail);
}

/** Slack ends each socket after a few hours. */
async function keepRenewing(socket: Socket, needs: Needs): Promise<void> {
  let endedAtMs = Number.NEGATIVE_INFINITY;
  const catchUp = () =>
    needs.context.catchUp(performance.now() - endedAtMs < BRIEF_GAP_MS ? { maxThreads: THREADS_AFTER_BRIEF_GAP } : {});

  for (;;) {
    await socket.ending;
    if (needs.signal.aborted) return;
    if (performance.now() - endedAtMs < STEADY_MS) {
      const message = "Slack keeps closing the connection. Check that Socket Mode is on. Natter keeps trying.";
      throw new NatterError(message, { code: "unreachable", retryable: true });
    }
    endedAtMs = performance.now();

    const old = socket;
    socket = await connect(needs, catchUp);
    setTimeout(old.close, OVERLAP_MS).unref();
  }
}

/** `onHello` runs before the socket's first event. */
async function connect({ appToken, apiRoot, handle, context, signal }: Needs, onHello = () => {}): Promise<Socket> {
  signal.throwIfAborted();
  // No App, as that acknowledges an event before anything has seen it. Nor the SDK's own reconnecting, which ends the
  // process with an unhandled rejection if the network is still down.
  const { client } = new SocketModeReceiver({
    appToken,
    dispatcher: proxyDispatcher(),
    logger: silent,
    autoReconnectEnabled: false,
    installerOptions: { clientOptions: clientOptions(apiRoot) },
  });

  const close = () => void client.disconnect();
  signal.addEventListener("abort", close);
  client.once("disconnected", () => signal.removeEventListener("abort", close));
  client.once("connected", onHello);
  client.on("slack_event", ({ body, ack }: Envelope) => {
    // An acknowledgement that is lost only has Slack send the event again. A failure to store it needs a new start.
    handle(body).then(
      (answer) => ack(answer).catch(() => {}),
      (error: unknown) => (error instanceof NotYet ? context.log.warn(error.message) : context.fail(error)),
    );
  });
  const ending = new Promise<void>((resolve) => {
    client.once("disconnected", resolve);
    interceptRefresh(client, resolve);
  });

  const timer = setTimeout(close, HELLO_TIMEOUT_MS).unref();
  try {
    await client.start();
    return { ending, close };
  } catch (error) {
    throw socketError(error);
  } finally {
    clearTimeout(timer);
  }
}

/** The SDK would close the socket at once, and Slack never repeats a command or a press that finds none open. */
function interceptRefresh(client: SocketModeReceiver["client"], onRefresh: () => void): void {
  const [readFrame] = client.listeners("ws_message");
  client.removeAllListeners("ws_message");
  client.on("ws_message", (frame, ...rest) => (REFRESH_FRAME.test(frame) ? onRefresh() : readFrame?.(frame, ...rest)));
}
