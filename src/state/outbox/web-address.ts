import { WEB } from "../../core/channel/account.js";
import { keyOf } from "../../storage/backend.js";

export const WEB_ACCOUNT = keyOf(WEB, "default");

export const WEB_CHAT_NAME = /^[\w.-]{1,80}$/;
export const MAIN_CHAT = "main";

/** The conversation id of one of a person's web chats. */
export const webChatId = (user: string, name: string) => keyOf(user, name);
