import type { Message, Update } from "grammy/types";
import type { Api } from "grammy/web";
import type { ChannelContext } from "natter/plugin-sdk";
import { Albums } from "./albums.js";
import { PRIVACY_MODE, receivingError } from "./errors.js";
import { feedbackIn, UpdateReader } from "./inbound.js";
import { publishMenu } from "./menu.js";
import { Posts } from "./posts.js";
import { forGrammy } from "./signal.js";
import { secretFrom, webhook } from "./webhook.js";

const POLL_SECONDS = 30;
const ALLOWED_UPDATES = [
  "message",
  "edited_message",
  "callback_query",
  "message_reaction",
  "stopped_message_generation",
] as const;

export interface ReceiveOptions {
  webhookUrl: string | undefined;
  webhookSecret: string | undefined;
  servesGroups: boolean;
  signal: AbortSignal;
}

type Handle = (update: Update) => Promise<void>;

/** Resolves once updates are flowing. They flow until the signal aborts. */
export async function startReceiving(
  api: Api,
  context: ChannelContext,
  { webhookUrl, webhookSecret, servesGroups, signal }: ReceiveOptions,
): Promise<void> {
  try {
    // Telegram serves no polls while a webhook is set.
    const [me] = await Promise.all([
      api.getMe(forGrammy(signal)),
      webhookUrl ?? api.deleteWebhook({}, forGrammy(signal)),
    ]);
    if (servesGroups && me.can_read_all_group_messages === false) context.log.warn(PRIVACY_MODE);
    const handle = handlerFor(api, new UpdateReader(me), context, signal);

    if (webhookUrl) {
      const secret = webhookSecret ?? secretFrom(api.token);
      const localUrl = await context.serveWebhook(webhook(secret, handle));
      await api.setWebhook(webhookUrl, { secret_token: secret, allowed_updates: ALLOWED_UPDATES }, forGrammy(signal));
      context.log.info(`Telegram's webhook must lead to ${localUrl}.`);
    } else {
      poll(api, handle, signal).catch((error) => context.fail(receivingError(error)));
    }
  } catch (error) {
    throw receivingError(error);
  }

  publishMenu(api, context.menu, signal).catch(() => {
    if (!signal.aborted) context.log.warn("Telegram did not take the command menu. Commands still work when typed.");
  });
}

function handlerFor(
  api: Api,
  reader: UpdateReader,
  { receive, rate, storage, log }: ChannelContext,
  signal: AbortSignal,
): Handle {
  const albums = new Albums();
  const posts = new Posts(storage);
  let lastLookUp: Promise<unknown> = Promise.resolve();
  return async (update) => {
    if (update.message_reaction) return void (await Promise.all(feedbackIn(update.message_reaction).map(rate)));
    if (update.message?.migrate_to_chat_id) log.warn(describeUpgrade(update.message));

    // One at a time, which also keeps the updates in their order.
    const sent = update.message ?? update.edited_message ?? update.callback_query?.message;
    const lookUp = lastLookUp.then(() => sent && posts.postAbove(sent));
    lastLookUp = lookUp.catch(() => {});

    const message = reader.read(update, await lookUp);
    const due = message ? albums.release(message) : [];
    const receipt = (await Promise.all(due.map((each) => receive(each)))).at(-1);

    const press = update.callback_query;
    if (!press) return;
    // The button spins until this is answered. Both calls fail if the press is old, which does not matter.
    api.answerCallbackQuery(press.id, { text: receipt?.refusal }, forGrammy(signal)).catch(() => {});
    const used = receipt && !receipt.refusal ? press.message : undefined;
    if (used) api.editMessageReplyMarkup(used.chat.id, used.message_id, {}, forGrammy(signal)).catch(() => {});
  };
}

function describeUpgrade({ chat, migrate_to_chat_id: newId }: Message): string {
  return `Group ${chat.id} is now the supergroup ${newId}. Put the new id wherever the configuration has the old.`;
}

/** Asking for the next offset is what confirms an update, so that waits until the update is stored. */
async function poll(api: Api, handle: Handle, signal: AbortSignal): Promise<void> {
  let offset: number | undefined;
  while (!signal.aborted) {
    const updates = await api.getUpdates(
      { offset, timeout: POLL_SECONDS, allowed_updates: ALLOWED_UPDATES },
      forGrammy(signal),
    );
    await Promise.all(updates.map(handle));
    // After a quiet week ids start again at random, so an offset is sent only while there is something to confirm.
    const last = updates.at(-1);
    offset = last && last.update_id + 1;
  }
}
