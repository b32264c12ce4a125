import { type APIGuildMember, Routes } from "discord.js";
import { LookUps, type RoleQuery } from "natter/plugin-sdk";
import type { Api } from "./api.js";
import { nothingIfRefused } from "./errors.js";

/** A live message brings its sender's roles. They are asked for only for a missed one, or for a job. */
export class Roles {
  readonly #api: Api;
  readonly #members = new LookUps<string[]>();

  constructor(api: Api) {
    this.#api = api;
  }

  async of({ conversation: { parentId: serverId }, senderId, signal }: RoleQuery): Promise<string[]> {
    if (!serverId) return [];
    const route = Routes.guildMember(serverId, senderId);
    return this.#members.get(route, async () => {
      const member = await this.#api.callPatiently<APIGuildMember>("GET", route, { signal }).catch(nothingIfRefused);
      return member?.roles ?? [];
    });
  }
}
