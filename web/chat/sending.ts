// A message leaves the box at once, and is kept as unsent until the bot has stored it. If it is refused, it goes back.
import { messageOf } from "../../src/base/errors.js";
import { oneAtATime } from "../../src/base/runners.js";
import type { GatewayClient } from "../../src/server/api/client.js";
import { newId } from "../gateway.js";
import { t } from "../texts/texts.js";
import { encodeFile } from "./attachments.js";
import { type ChatAddress, chatsWithDrafts, editDraft, openDraftFile, readDraft, type Unsent } from "./drafts.js";

/** Well within the time for which the gateway knows an idempotency key. */
const RESEND_WITHIN_MS = 24 * 60 * 60 * 1000;

const inOrder = oneAtATime();

/** Sends what is in the box, once `settings` says that every change to them was stored. */
export function sendDraft(client: GatewayClient, of: ChatAddress, settings: Promise<boolean>): Promise<void> {
  const { text, files } = readDraft(of);
  const message = { id: newId(), atMs: Date.now(), text, files };
  editDraft(of, ({ unsent }) => ({ text: "", files: [], error: undefined, unsent: [...unsent, message] }));
  return deliver(client, of, message, async () => ((await settings) ? undefined : t.chat.heldBack));
}

/** Sends what a reload or a closed tab left unconfirmed. */
export function resumeSending(client: GatewayClient, user: string): void {
  for (const chat of chatsWithDrafts(user)) {
    for (const message of readDraft({ user, chat }).unsent) {
      const isStale = Date.now() - message.atMs > RESEND_WITHIN_MS;
      void deliver(client, { user, chat }, message, async () => (isStale ? t.chat.unconfirmed : undefined));
    }
  }
}

function deliver(
  client: GatewayClient,
  of: ChatAddress,
  { id, text, files }: Unsent,
  findObstacle: () => Promise<string | undefined>,
): Promise<void> {
  // Another tab may have sent it meanwhile, or its chat may have been deleted.
  const isWaiting = () => readDraft(of).unsent.some((each) => each.id === id);
  const others = () => readDraft(of).unsent.filter((each) => each.id !== id);

  return inOrder(async () => {
    try {
      const obstacle = await findObstacle();
      if (obstacle) throw new Error(obstacle);
      const attachments = await Promise.all(files.map((file) => openDraftFile(file).then(encodeFile)));
      if (!isWaiting()) return;
      await client.call("chat.send", { chat: of.chat, message: text, attachments, idempotencyKey: id });
      editDraft(of, () => ({ unsent: others() }));
    } catch (error) {
      if (!isWaiting()) return;
      editDraft(of, (box) => ({
        text: [text, box.text].filter(Boolean).join("\n"),
        files: [...files, ...box.files],
        unsent: others(),
        error: messageOf(error),
      }));
    }
  });
}
