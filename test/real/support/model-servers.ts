import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { condaProgram } from "./install.js";
import { type RealServer, startServer } from "./server.js";
import { GO_TEMPLATE, GO_TEMPLATE_WITHOUT_TOOLS } from "./templates.js";
import { type Script, tinyModel } from "./tiny-model.js";

/** The window that both servers give the tiny model. */
export const WINDOW = 8192;

/** llama.cpp's server, with the tiny model as `tiny`. The model was trained for a larger window than it is given. */
export async function startLlama(scripts: Script[], { template }: { template?: string } = {}): Promise<RealServer> {
  return startServer(await condaProgram("llama-server", "llama.cpp=9222=cpu*"), {
    readyPath: "/health",
    prepare({ port, folder }) {
      writeFileSync(join(folder, "tiny.gguf"), tinyModel(scripts, { window: 4 * WINDOW, template }));
      const flags = `--host 127.0.0.1 --port ${port} --offline --threads 1 --parallel 1 --ctx-size ${WINDOW}`;
      return { args: `--model tiny.gguf --alias tiny ${flags}`.split(" "), env: { OMP_NUM_THREADS: "1" } };
    },
  });
}

/** Ollama, with the tiny model as `tiny`, and as `plain` with a template that has no tools and no thinking. */
export async function startOllama(scripts: Script[]): Promise<RealServer> {
  const server = await startServer(await condaProgram("ollama", "ollama=0.24.0=cpu*"), {
    readyPath: "/api/version",
    prepare: ({ port }) => ({
      args: ["serve"],
      env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: "1", OLLAMA_CONTEXT_LENGTH: String(WINDOW) },
    }),
  });

  async function post(path: string, body: BodyInit): Promise<void> {
    const response = await fetch(server.url + path, { method: "POST", body });
    const answer = await response.text();
    if (response.ok) return;
    await server.stop();
    throw new Error(`Ollama refused ${path}: ${answer}`);
  }

  const file = tinyModel(scripts, { window: WINDOW });
  const digest = `sha256:${createHash("sha256").update(file).digest("hex")}`;
  await post(`/api/blobs/${digest}`, new Uint8Array(file));
  for (const [model, template] of Object.entries({ tiny: GO_TEMPLATE, plain: GO_TEMPLATE_WITHOUT_TOOLS })) {
    const recipe = { model, template, files: { "tiny.gguf": digest }, parameters: { num_thread: 1 }, stream: false };
    await post("/api/create", JSON.stringify(recipe));
    // Loaded now, so that on a slow machine no test gets the notice that a model is taking long.
    await post("/api/generate", JSON.stringify({ model }));
  }
  return server;
}
