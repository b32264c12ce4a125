import type { Env } from "../../config/environment.js";
import { ModelFailure } from "../failure.js";
import type { Message, ModelReply, ModelRequest } from "../provider.js";
import { runClaude } from "./claude.js";
import { runCodex } from "./codex.js";
import type { Driver, Job } from "./driver.js";
import { ProgramBrokeOff, SessionGone } from "./failure.js";
import { runGemini } from "./gemini.js";
import { handOver } from "./handover.js";
import { Relay } from "./relay.js";
import type { CliBackends, ProgramId } from "./settings.js";

const DRIVERS: Record<ProgramId, Driver> = { "claude-cli": runClaude, "google-gemini-cli": runGemini, codex: runCodex };

// The rest of the window is for the program's own prompt, its tools and its work.
const HANDOVER_SHARE = 0.5;

/** Has a program take a whole turn, tools included, and gives its outcome as one model reply. */
export async function callProgram(
  request: ModelRequest,
  { program, backends, env }: { program: ProgramId; backends: CliBackends; env: Env },
): Promise<ModelReply> {
  const { host, model, messages, signal } = request;
  if (!host) throw new ModelFailure("owner_only", "it serves only an owner's direct chat.");

  const run = async (input: Pick<Job, "sessionId" | "text" | "images">) => {
    const job = { ...request, ...input, backends, env, workspace: host.workspace, instructions: request.system };
    const relay = new Relay(request, host, input.sessionId);
    try {
      for await (const event of DRIVERS[program](job)) await relay.take(event);
      return await relay.finish();
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof ModelFailure || error instanceof SessionGone)) throw error;
      relay.noteUsage();
      if (relay.hasActed) throw new ProgramBrokeOff(`${model.ref} failed after it had begun: ${error.message}`);
      if (error instanceof SessionGone && !input.sessionId) throw new ModelFailure("program_failed", error.message);
      throw error;
    }
  };

  const start = () => {
    const text = handOver(messages, HANDOVER_SHARE * model.contextWindow);
    return run({ sessionId: undefined, text, images: imagesIn(messages.at(-1), request) });
  };
  const resume = ({ sessionId, unseen }: { sessionId: string; unseen: Message }) =>
    run({ sessionId, text: unseen.text, images: imagesIn(unseen, request) }).catch((error) =>
      error instanceof SessionGone ? start() : Promise.reject(error),
    );

  await host.markRunning(true);
  // A program is silent for as long as its command runs, so only the turn's time limit applies to it.
  const keepAlive = setInterval(() => request.onDelta({}), model.endpoint.silenceLimitMs / 3);
  try {
    return await (host.resumable ? resume(host.resumable) : start());
  } catch (error) {
    if (error instanceof ModelFailure && !signal.aborted) await host.markRunning(false);
    throw error;
  } finally {
    clearInterval(keepAlive);
  }
}

function imagesIn(message: Message | undefined, { loadImage }: ModelRequest): Job["images"] {
  return ((message?.role === "user" && message.images) || []).flatMap((image) => {
    const base64 = loadImage(image);
    return base64 ? [{ mediaType: image.mediaType, base64 }] : [];
  });
}
