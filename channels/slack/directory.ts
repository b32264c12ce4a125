import type { webApi } from "@slack/bolt";
import { type ChatDetails, Recent } from "natter/plugin-sdk";
import { NotYet, readingError } from "./errors.js";

const KEEP_PERSON_MS = 6 * 3_600_000;
const KEEP_CHAT_MS = 600_000;
const RETRY_MS = 60_000;
const MAX_AT_ONCE = 20;

interface Person {
  name?: string;
  timeZone?: string;
  isBot?: boolean;
}

/** What Slack's events leave out about people and chats. What cannot be had is done without. */
export class Directory {
  readonly person: (id: string) => Promise<Person | undefined>;
  readonly chat: (id: string) => Promise<ChatDetails | undefined>;
  readonly #api: webApi.WebClient;

  constructor(api: webApi.WebClient) {
    this.#api = api;
    this.person = cached(KEEP_PERSON_MS, (id) => lookUpPerson(api, id));
    this.chat = cached(KEEP_CHAT_MS, async (id) => {
      const { channel } = await api.conversations.info({ channel: id });
      return { name: channel?.name, topic: channel?.topic?.value || channel?.purpose?.value };
    });
  }

  /** Asks again where `person` has failed. Throws `NotYet` unless Slack tells, or refuses for good. */
  insistOn(id: string): Promise<Person | undefined> {
    return lookUpPerson(this.#api, id).catch((error: unknown) => {
      if (readingError(error).retryable) throw new NotYet("Slack did not say who sent a mention.");
      return undefined;
    });
  }

  async names(ids: readonly string[]): Promise<Map<string, string | undefined>> {
    const wanted = [...new Set(ids)].slice(0, MAX_AT_ONCE);
    return new Map(await Promise.all(wanted.map(async (id) => [id, (await this.person(id))?.name] as const)));
  }
}

async function lookUpPerson(api: webApi.WebClient, id: string): Promise<Person> {
  const { user } = await api.users.info({ user: id });
  const name = user?.profile?.display_name || user?.real_name || user?.name;
  return { name, timeZone: user?.tz, isBot: user?.is_bot };
}

/** Only the first call for an id waits for Slack. An answer that has grown old is used while a new one is fetched. */
function cached<Value>(keepMs: number, lookUp: (id: string) => Promise<Value>) {
  const known = new Recent<{ value: Promise<Value | undefined>; untilMs: number }>();

  return (id: string): Promise<Value | undefined> => {
    const earlier = known.get(id);
    if (earlier && earlier.untilMs > performance.now()) return earlier.value;

    const fresh = lookUp(id).then(
      (value) => {
        entry.value = Promise.resolve(value);
        return value;
      },
      () => {
        entry.untilMs = performance.now() + RETRY_MS;
        return undefined;
      },
    );
    const entry: { value: Promise<Value | undefined>; untilMs: number } = {
      value: earlier?.value ?? fresh,
      untilMs: performance.now() + keepMs,
    };
    known.set(id, entry);
    return entry.value;
  };
}
