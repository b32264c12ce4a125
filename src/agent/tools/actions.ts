import type { Env } from "../../core/config/environment.js";
import type { Plugin } from "../../core/plugin/plugin.js";
import type { ToolsConfig } from "./config.js";
import { editTool } from "./edit.js";
import { execTool } from "./exec/index.js";
import { runTool } from "./run/index.js";
import { webFetchTool } from "./web/index.js";
import { writeTool } from "./write.js";

/** The built-in tools that act on files, the host and the web. */
export function actionsPlugin({ tools }: { tools: ToolsConfig }, env: Env, privatePaths: () => string[]): Plugin {
  return {
    name: "Natter",
    setup(api) {
      api.addTool(writeTool(tools.maxSpaceBytes));
      api.addTool(editTool(tools.maxSpaceBytes));
      api.addTool(webFetchTool());
      api.addTool(execTool(tools.exec, env));
      api.addTool(runTool(tools.sandbox, { env, maxSpaceBytes: tools.maxSpaceBytes, privatePaths }));
    },
  };
}
