import type { webApi } from "@slack/bolt";
import { LookUps, NatterError, type RoleQuery } from "natter/plugin-sdk";
import { readingError, refusalOf } from "./errors.js";
import { HOW_TO_ADD_SCOPES } from "./scopes.js";

/** Slack's roles are its user groups. One call lists them all with their people, and leaves out the disabled ones. */
export class Roles {
  readonly #api: webApi.WebClient;
  readonly #lists = new LookUps<{ id?: string; users?: string[] }[]>();

  constructor(api: webApi.WebClient) {
    this.#api = api;
  }

  async of({ senderId }: RoleQuery): Promise<string[]> {
    const groups = await this.#lists.get("all", async () => {
      const { usergroups = [] } = await this.#api.usergroups.list({ include_users: true }).catch(explain);
      return usergroups;
    });
    return groups.flatMap(({ id, users }) => (id && users?.includes(senderId) ? id : []));
  }
}

function explain(error: unknown): never {
  if (refusalOf(error) !== "missing_scope") throw readingError(error);
  throw new NatterError(`The Slack app lacks usergroups:read. ${HOW_TO_ADD_SCOPES}`, { code: "missing_scope" });
}
