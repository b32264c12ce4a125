import { createHash, timingSafeEqual } from "node:crypto";
import type { Api } from "grammy";
import type { LanguageCode, Update } from "grammy/types";
import type { ChannelContext, MenuItem } from "natter/plugin-sdk";
import { Albums } from "./albums.js";
import { forGrammy } from "./client.js";
import { receivingError } from "./errors.js";
import { UpdateReader } from "./inbound.js";

const POLL_SECONDS = 30;
const ALLOWED_UPDATES = ["message", "callback_query"] as const;
const MAX_COMMANDS = 100;
const MAX_DESCRIPTION_LENGTH = 256;
const PRIVACY_MODE =
  "Privacy mode is on, so Telegram does not pass on mentions in a group where the bot is not an admin. " +
  "Send /setprivacy to @BotFather, choose Disable, and add the bot to the group again.";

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
    const handle = handlerFor(api, new UpdateReader(me), context);

    if (webhookUrl) {
      const secret = webhookSecret ?? digest(`webhook ${api.token}`).toString("hex");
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

function handlerFor(api: Api, reader: UpdateReader, { receive }: ChannelContext): Handle {
  const albums = new Albums();
  return async (update) => {
    const message = reader.read(update);
    const due = message ? albums.release(message) : [];
    const receipt = (await Promise.all(due.map((each) => receive(each)))).at(-1);
    // The button spins until this is answered. It fails if the press is old, which does not matter.
    if (update.callback_query)
      api.answerCallbackQuery(update.callback_query.id, { text: receipt?.refusal }).catch(() => {});
  };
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

function webhook(secret: string, handle: Handle): (request: Request) => Promise<Response> {
  return async (request) => {
    const given = request.headers.get("x-telegram-bot-api-secret-token") ?? "";
    if (!timingSafeEqual(digest(given), digest(secret))) return new Response("Wrong secret token.", { status: 401 });
    await handle(JSON.parse(await request.text()));
    return new Response();
  };
}

async function publishMenu(api: Api, menu: readonly MenuItem[], signal: AbortSignal): Promise<void> {
  const languages = Object.keys(menu[0]?.descriptions ?? {}).filter(isLanguageCode);
  for (const language of languages) {
    const commands = menu.slice(0, MAX_COMMANDS).map(({ name, descriptions }) => ({
      command: name,
      description: (descriptions[language] ?? name).slice(0, MAX_DESCRIPTION_LENGTH),
    }));
    await api.setMyCommands(commands, language === "en" ? {} : { language_code: language }, forGrammy(signal));
  }
}

function isLanguageCode(locale: string): locale is LanguageCode {
  return /^[a-z]{2}$/.test(locale);
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
