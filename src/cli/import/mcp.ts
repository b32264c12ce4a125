import { objectOr } from "../../core/config/tree.js";
import { type Note, noteEach, type Section } from "./notes.js";

export function convertServers(mcp: unknown, note: Note): Section {
  const servers: Section = {};
  for (const [name, server] of Object.entries(objectOr(objectOr(mcp).servers))) {
    const path = ["mcp", "servers", name];
    const { enabled, transport, requestTimeoutMs, auth, oauth, ...rest } = objectOr(server);
    const refusal = whyLeftOut(objectOr(server));
    if (refusal) {
      note(path, refusal);
      continue;
    }
    noteEach({ auth: auth ?? oauth }, path, note, `its sign-in stays behind. Run \`natter mcp login ${name}\`.`);
    servers[name] = {
      ...rest,
      ...(typeof requestTimeoutMs === "number" && { timeoutSeconds: requestTimeoutMs / 1000 }),
    };
  }
  return servers;
}

function whyLeftOut({ enabled, transport, oauth }: Section): string | undefined {
  if (enabled === false) return "it was turned off.";
  if (transport === "sse") return "Natter reaches a server on stdio or on streamable HTTP, and not on SSE.";
  return objectOr(oauth).identity === "per-requester"
    ? "each person signed in, and Natter has one sign-in for a server."
    : undefined;
}
