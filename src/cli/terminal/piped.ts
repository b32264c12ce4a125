import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { parseMarkdown } from "../../base/markdown/parse.js";
import { renderPlainText } from "../../base/markdown/rich-text.js";
import { inert } from "../../base/text.js";
import { isBlank } from "../../chat/directives/scan.js";
import type { ChatMessage, GatewayClient } from "../../server/api/client.js";
import { Downloads } from "./downloads.js";

/** Sends each line once the one before it is answered or waits for approval, and prints what the bot says. */
export async function answerLines(
  client: GatewayClient,
  chat: string,
  { input, output }: { input: Readable; output: Writable },
): Promise<void> {
  const downloads = new Downloads(client, chat, (text) => output.write(`${inert(text)}\n\n`));
  client.on(
    "chat.message",
    ({ message }) => message.kind === "user" || output.write(asPlainText(downloads.take(message))),
  );
  await client.follow(chat, 1);

  const lines = createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY });
  client.on("connection", (now) => now.state === "closed" && lines.emit("error", now.error));
  try {
    for await (const line of lines) {
      const message = line.replace(/^\uFEFF/, "");
      if (isBlank(message)) continue;
      await client.call("chat.send", { chat, message, idempotencyKey: randomUUID() });
      await client.call("chat.wait", { chat });
      await downloads.idle();
    }
  } finally {
    lines.on("error", () => {}).close();
  }
}

function asPlainText({ kind, text, markdown, code, footer }: ChatMessage): string {
  const parts = [text, markdown && renderPlainText(parseMarkdown(markdown)), code, footer];
  return `${inert(parts.filter(Boolean).join("\n\n"))}\n${kind === "tool" ? "" : "\n"}`;
}
