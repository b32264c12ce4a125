import type { webApi } from "@slack/bolt";
import { Recent } from "./recent.js";

const KEEP_MS = 6 * 3_600_000;
const RETRY_MS = 60_000;
const MAX_AT_ONCE = 20;

/** People's names, which Slack's events leave out. A name that cannot be had is done without. */
export class Names {
  readonly #api: webApi.WebClient;
  readonly #known = new Recent<{ name: Promise<string | undefined>; untilMs: number }>();

  constructor(api: webApi.WebClient) {
    this.#api = api;
  }

  async of(ids: readonly string[]): Promise<Map<string, string | undefined>> {
    const wanted = [...new Set(ids)].slice(0, MAX_AT_ONCE);
    return new Map(await Promise.all(wanted.map(async (id) => [id, await this.#name(id)] as const)));
  }

  #name(id: string): Promise<string | undefined> {
    const known = this.#known.get(id);
    if (known && known.untilMs > performance.now()) return known.name;

    const name = this.#api.users.info({ user: id }).then(
      ({ user }) => user?.profile?.display_name || user?.real_name || user?.name,
      () => void this.#known.set(id, { name: Promise.resolve(undefined), untilMs: performance.now() + RETRY_MS }),
    );
    this.#known.set(id, { name, untilMs: performance.now() + KEEP_MS });
    return name;
  }
}
