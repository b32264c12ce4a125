import { WEB } from "../../core/channel/account.js";
import { keyOf } from "../../storage/backend.js";

export const WEB_ACCOUNT = keyOf(WEB, "default");

/** The conversation id of one of a person's web chats. */
export const webChatId = (user: string, name: string) => keyOf(user, name);
