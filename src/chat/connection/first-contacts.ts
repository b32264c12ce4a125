import { type Account, peopleOn } from "../../core/channel/account.js";
import type { Lead } from "../../core/channel/channel.js";
import { type Conversation, placeOf } from "../../core/channel/messages.js";
import { type Cursor, readCursor } from "../../state/channels/cursors.js";
import { listPairings } from "../../state/pairing/pairing.js";
import { admissionOf } from "../access/recipients.js";
import { currentAccount, type Services } from "../services.js";

// Each of these costs a request to the platform at every start.
const MAX_PEOPLE = 50;
const MAX_LEADS = 100;
const EVERYONE = "*";

type Needs = Pick<Services, "store" | "snapshot">;

/** Where to begin reading a conversation. */
export interface Start {
  /** Empty if the bot has heard nothing there. */
  afterId: string;
  notBeforeMs?: number;
}

/** One search, after one absence, of the conversations in which the bot has answered nothing lately. */
export class FirstContacts {
  /** Whether the search stopped at its limit, and may have left some unread. */
  wasCutShort = false;
  readonly #account: Account;
  readonly #needs: Needs;
  readonly #keptSinceMs: number;
  readonly #claimed: Set<string>;
  readonly #peopleKnown: Set<string | undefined>;

  constructor(account: Account, needs: Needs, { known, keptSinceMs }: { known: Cursor[]; keptSinceMs: number }) {
    this.#account = account;
    this.#needs = needs;
    this.#keptSinceMs = keptSinceMs;
    this.#claimed = new Set(known.map(({ conversation }) => placeOf(conversation)));
    this.#peopleKnown = new Set(known.map((cursor) => cursor.personId));
  }

  /** True once for each conversation that is not a known one. */
  claim(conversation: Conversation): boolean {
    const key = placeOf(conversation);
    const isNew = !this.#claimed.has(key);
    this.#claimed.add(key);
    return isNew;
  }

  /** The conversations that are worth a request, each claimed as it is given out. */
  async *find(sinceMs: number, signal: AbortSignal): AsyncGenerator<{ conversation: Conversation; start: Start }> {
    const { channel, groups } = this.#current().account;
    const leads = channel.findConversations?.({
      personIds: await this.#peopleToAsk(),
      groupIds: [...groups.keys()].filter((id) => id !== EVERYONE),
      sinceMs: Math.max(sinceMs, this.#keptSinceMs),
      signal,
    });

    let count = 0;
    for await (const lead of leads ?? []) {
      const start = await this.startOf(lead);
      if (!start || !this.claim(lead.conversation)) continue;
      yield { conversation: lead.conversation, start };
      count += 1;
      this.wasCutShort = count === MAX_LEADS;
      if (this.wasCutShort) return;
    }
  }

  /** `undefined` if nothing there is both new and something that the access rules could let in. */
  async startOf(lead: Lead): Promise<Start | undefined> {
    if (!(await this.#couldAnswer(lead))) return undefined;
    const cursor = await readCursor(this.#needs.store, this.#account.key, placeOf(lead.conversation));
    if (!cursor) return { afterId: "", notBeforeMs: Math.max(this.#keptSinceMs, lead.joinedAtMs ?? 0) };
    return cursor.afterId === lead.lastMessageId ? undefined : { afterId: cursor.afterId };
  }

  /** Owners first, then those who paired last, then the allowlist. */
  async #peopleToAsk(): Promise<string[]> {
    const { store, config, account } = this.#current();
    const paired = (await listPairings(store)).map(({ person }) => person).reverse();
    const onThisPlatform = peopleOn(account.channelId, [...config.commands.ownerAllowFrom, ...paired]);

    const people: string[] = [];
    for (const id of new Set([...onThisPlatform, ...account.allowFrom])) {
      if (people.length === MAX_PEOPLE) break;
      if (id === EVERYONE || this.#peopleKnown.has(id)) continue;
      if (await this.#couldAnswer({ conversation: { id, kind: "direct" }, personId: id })) people.push(id);
    }
    return people;
  }

  /** Asks the access rules about a message that calls on the bot there. A pairing code counts as an answer. */
  async #couldAnswer({ conversation, personId: id = "" }: Lead): Promise<boolean> {
    const { account, ...parts } = this.#current();
    const { kind } = await admissionOf(parts, account, { sender: { id }, conversation });
    return kind !== "ignore";
  }

  /** A search is consulted for up to a day, so each question goes by the access rules of that moment. */
  #current() {
    const snapshot = this.#needs.snapshot();
    return { store: this.#needs.store, config: snapshot.config, account: currentAccount(snapshot, this.#account) };
  }
}
