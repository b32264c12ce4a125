import { z } from "zod";
import { productInfo } from "../../../base/product-info.js";
import { dataUrl } from "../messages.js";
import { CodexConnection } from "./codex-connection.js";
import { CodexTurn } from "./codex-turn.js";
import type { Driver, ProgramEvent, ProgramRun } from "./driver.js";
import { programFailure } from "./failure.js";
import { withProgram } from "./process.js";
import { codexEffort } from "./profiles.js";

const NEW_INSTRUCTIONS = "These instructions replace the ones that Natter gave you earlier.";
const PRIORITY_TIERS = ["priority", "fast"];

const accountResult = z.object({ account: z.null(), requiresOpenaiAuth: z.literal(true) });
const threadResult = z.object({ thread: z.object({ id: z.string() }), serviceTier: z.string().nullish() });

export const runCodex: Driver = (run) => {
  const args = ["app-server", "--listen", "stdio://", ...run.backends.codex.args];
  return withProgram(run, { program: "codex", args }, (program) => converse(new CodexConnection(program), run));
};

async function* converse(server: CodexConnection, run: ProgramRun): AsyncGenerator<ProgramEvent, void> {
  const { model, sessionId, fast } = run;
  await server.request("initialize", { clientInfo: productInfo() });
  server.notify("initialized");

  // If Codex is signed out, it accepts the turn and fails only after all of its retries.
  const account = await server.request("account/read", { refreshToken: false });
  if (accountResult.safeParse(account).success) throw programFailure("Not logged in. Run `codex login`.");

  // A tier lasts from turn to turn until `null` clears it.
  const serviceTier = run.params.serviceTier ?? (fast === false ? null : undefined);
  const settings = {
    model: model.id,
    cwd: run.workspace,
    approvalPolicy: "never",
    developerInstructions: run.instructions,
    serviceTier,
  };
  const opened = await (sessionId
    ? server.request("thread/resume", { threadId: sessionId, ...settings })
    : server.request("thread/start", settings));
  const { data } = threadResult.safeParse(opened);
  if (!data) throw programFailure("Codex opened no thread.");
  const threadId = data.thread.id;
  yield { type: "session", id: threadId };

  // A resumed thread takes up its new `developerInstructions` only when it next compacts itself.
  if (run.hasNewInstructions) {
    const content = [{ type: "input_text", text: `${NEW_INSTRUCTIONS}\n\n${run.instructions}` }];
    await server.request("thread/inject_items", { threadId, items: [{ type: "message", role: "developer", content }] });
  }

  const input = [
    { type: "text", text: run.text, text_elements: [] },
    ...run.images.map(({ mediaType, base64 }) => ({ type: "image", url: dataUrl({ mediaType, data: base64 }) })),
  ];
  const effort = codexEffort(model.id, run.thinking);
  // An earlier turn may have left the thread on the priority tier. Any other tier is from Codex's own settings.
  const isLeftOver = sessionId && serviceTier === undefined && PRIORITY_TIERS.includes(data.serviceTier ?? "priority");
  const turnTier = isLeftOver ? null : serviceTier;
  await server.request("turn/start", { threadId, input, effort, summary: "auto", serviceTier: turnTier });

  const turn = new CodexTurn(threadId, isLeftOver ? undefined : (data.serviceTier ?? undefined));
  while (!turn.isComplete) yield* turn.read(await server.nextNotification());
}
