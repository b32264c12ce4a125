import type { Api } from "grammy";
import { LookUps, type RoleQuery } from "natter/plugin-sdk";
import { forGrammy } from "./signal.js";

/** Telegram has one role: `admin`, for a group's creator and its administrators. */
export class Roles {
  readonly #api: Api;
  readonly #admins = new LookUps<string[]>();

  constructor(api: Api) {
    this.#api = api;
  }

  async of({ conversation: { id }, senderId, signal }: RoleQuery): Promise<string[]> {
    // Only an anonymous admin can speak as the group itself.
    if (senderId === id) return ["admin"];
    const admins = await this.#admins.get(id, async () => {
      const members = await this.#api.raw.getChatAdministrators({ chat_id: Number(id) }, forGrammy(signal));
      return members.map(({ user }) => String(user.id));
    });
    return admins.includes(senderId) ? ["admin"] : [];
  }
}
