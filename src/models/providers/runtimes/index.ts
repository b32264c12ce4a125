import type { Env } from "../../../core/config/environment.js";
import type { Plugin } from "../../../core/plugin/plugin.js";
import type { ModelsConfig } from "../../config.js";
import { PROGRAM_PROVIDERS } from "./profiles.js";

/** The providers that drive an installed program. The code that does so is loaded at the first call. */
export function runtimesPlugin({ agents }: Pick<ModelsConfig, "agents">, env: Env): Plugin {
  const backends = agents.defaults.cliBackends;
  return {
    name: "Runtimes",
    setup(api) {
      for (const { program, ...provider } of PROGRAM_PROVIDERS) {
        api.addProvider({
          ...provider,
          call: async (request) => (await import("./call.js")).callProgram(request, { program, backends, env }),
        });
      }
    },
  };
}
