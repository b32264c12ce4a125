import { Console } from "node:console";
import { Readable, Writable } from "node:stream";
import { ndJsonStream } from "@agentclientprotocol/sdk";
import { serveAcp } from "./acp/agent.js";
import { type CommonFlags, load } from "./context.js";
import { withBot } from "./with-bot.js";

export async function acp(flags: CommonFlags): Promise<void> {
  // Standard output is the protocol's alone, whatever a plugin prints.
  globalThis.console = new Console(process.stderr);

  await withBot(await load(flags), {}, (gateway) =>
    serveAcp(gateway, ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin))),
  );
}
