import { createHash } from "node:crypto";
import type { Env } from "../../../core/config/environment.js";
import { ModelFailure } from "../../../core/provider/failure.js";
import type { ProgramSession } from "../../../core/provider/program-host.js";
import type { Message, ModelReply, ModelRequest } from "../../../core/provider/provider.js";
import type { CliBackends, ProgramId } from "../../config.js";
import { runClaude } from "./claude.js";
import { runCodex } from "./codex.js";
import type { Driver, ProgramRun } from "./driver.js";
import { ProgramInterrupted, SessionGone } from "./failure.js";
import { runGemini } from "./gemini.js";
import { handOver } from "./handover.js";
import { Relay } from "./relay.js";
import { runUnlessStalled } from "./stall.js";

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

  const { resumable } = host;
  const instructionsHash = createHash("sha256").update(request.system).digest("base64url");

  const run = async (session: ProgramSession | undefined, text: string, latest: Message | undefined) => {
    const programRun: ProgramRun = {
      ...request,
      backends,
      env,
      workspace: host.workspace,
      instructions: request.system,
      text,
      images: imagesIn(latest, request),
      sessionId: session?.id,
      hasNewInstructions: session !== undefined && session.instructionsHash !== instructionsHash,
    };
    const relay = new Relay(request, host, { sessionId: session?.id, instructionsHash });
    // A turn that is stopped does not wait for this run, so what has been spent is noted at once.
    const noteUsage = () => relay.noteUsage();
    signal.addEventListener("abort", noteUsage);
    try {
      for await (const event of runUnlessStalled(DRIVERS[program], programRun, request.onDelta))
        await relay.take(event);
      return await relay.finish();
    } catch (error) {
      signal.throwIfAborted();
      noteUsage();
      if (!(error instanceof ModelFailure || error instanceof SessionGone)) throw error;
      if (relay.hasActed) throw new ProgramInterrupted(`${model.ref} failed after it had begun: ${error.message}`);
      if (error instanceof SessionGone && !session) throw new ModelFailure("program_failed", error.message);
      throw error;
    } finally {
      signal.removeEventListener("abort", noteUsage);
    }
  };

  const resumeOrStart = async () => {
    try {
      if (resumable) return await run(resumable.session, resumable.unseen.text, resumable.unseen);
    } catch (error) {
      if (!(error instanceof SessionGone)) throw error;
    }
    return run(undefined, handOver(messages, HANDOVER_SHARE * model.contextWindow), messages.at(-1));
  };

  await host.markRunning(true);
  // A program is silent for as long as its command runs, so only the turn's time limit applies to it.
  const keepAlive = setInterval(() => request.onDelta({ isProgress: true }), model.endpoint.silenceLimitMs / 3);
  try {
    return await resumeOrStart();
  } catch (error) {
    if (error instanceof ModelFailure && !signal.aborted) await host.markRunning(false);
    throw error;
  } finally {
    clearInterval(keepAlive);
  }
}

function imagesIn(message: Message | undefined, { loadImage }: ModelRequest): ProgramRun["images"] {
  return ((message?.role === "user" && message.images) || []).flatMap((image) => {
    const base64 = loadImage(image);
    return base64 ? [{ mediaType: image.mediaType, base64 }] : [];
  });
}
