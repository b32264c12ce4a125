import { mkdirSync } from "node:fs";
import { messageOf, NatterError } from "../../base/errors.js";
import type { Setup } from "../services.js";

export function createWorkspaces({ agents }: Pick<Setup, "agents">): void {
  for (const { workspace } of agents.byId.values()) {
    try {
      mkdirSync(workspace, { recursive: true, mode: 0o700 });
    } catch (cause) {
      throw new NatterError(`Cannot make the workspace ${workspace} (${messageOf(cause)}).`, {
        code: "bad_workspace",
        cause,
      });
    }
  }
}
