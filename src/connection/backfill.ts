import { askedPauseMs, isFinal, retryDelayMs } from "../base/retry.js";
import { DAY_MS, MINUTE_MS, pause, SECOND_MS, waitAtMost } from "../base/time.js";
import type { Account } from "../channel/account.js";
import { cursorsKeptSince, IgnoredMessages, readKnownCursors } from "../channel/cursors.js";
import { type Conversation, type InboundMessage, placeOf, type Receipt } from "../channel/messages.js";
import type { Intake } from "../intake/intake.js";
import type { Logger } from "../logging/logger.js";
import { OutageLog } from "../logging/outage.js";
import type { Parts } from "../parts.js";
import { FirstContacts, type Start } from "./first-contacts.js";
import { Overtakers } from "./overtakers.js";

const REACH_MS = DAY_MS;
const RETRY = { firstMs: SECOND_MS, maxMs: 5 * MINUTE_MS };
// A new message waits this long for those missed before it, and is still acknowledged within three seconds.
const ORDER_WAIT_MS = 1500;

type Needs = Pick<Parts, "store" | "config"> & { intake: Intake; log: Logger };
type IntakeOptions = NonNullable<Parameters<Intake>[1]>;

/** What the bot may have missed in one conversation. */
interface Gap {
  conversation: Conversation;
  /** `undefined` if there turns out to be nothing to read. */
  findStart(): Start | Promise<Start | undefined>;
  /** By `performance.now()`. */
  markedAtMs: number;
  /** Filled only once something is said there. */
  isDeferred?: boolean;
  /** A new message found the bot not yet part of this thread, and may have made it so. */
  wasUnjoined?: boolean;
  filling?: Promise<void>;
  /** What the latest new message in this conversation waited for. */
  waited?: Promise<void>;
}

interface Search {
  contacts: FirstContacts;
  markedAtMs: number;
  running?: Promise<void>;
}

/** Answers what was said while the bot was away, on a platform that does not redeliver it. */
export class Backfill {
  readonly #account: Account;
  readonly #needs: Needs;
  readonly #outage: OutageLog;
  readonly #signal: AbortSignal;
  readonly #ignored: IgnoredMessages;
  readonly #gaps = new Map<string, Gap>();
  readonly #overtakers = new Overtakers();
  /** Set until the search for first contacts has ended. */
  #search: Search | undefined;
  #marking: Promise<void> = Promise.resolve();

  constructor(account: Account, needs: Needs, signal: AbortSignal) {
    this.#account = account;
    this.#needs = needs;
    this.#outage = new OutageLog(needs.log, "fetching missed messages");
    this.#signal = signal;
    this.#ignored = new IgnoredMessages(needs.store, account.key);
  }

  /** Notes where each conversation stands. Call it before new messages can arrive, as they move the cursors. */
  markGaps(maxThreads?: number): Promise<void> {
    if (this.#account.channel.fetchMissed) this.#marking = this.#mark(maxThreads);
    return this.#marking;
  }

  /** One conversation at a time, to stay within the platform's limits. One that keeps failing holds up no other. */
  async fillGaps(): Promise<void> {
    const search = this.#search;
    for (const gap of [...this.#gaps.values()].filter(({ isDeferred }) => !isDeferred))
      await waitAtMost(ORDER_WAIT_MS, this.#fill(gap));
    if (search) search.running ??= this.#findFirstContacts(search);
  }

  /** While a gap is open the cursor stays behind it, so that a crash cannot skip what is in it. */
  async receive(message: InboundMessage): Promise<Receipt> {
    const { intake } = this.#needs;
    if (!this.#account.channel.fetchMissed) return intake(message);
    const { conversation, sender } = message;
    const place = placeOf(conversation);
    const onAccepted = (session: string, hadJoined: boolean) => {
      const gap = this.#gaps.get(place);
      if (gap && !hadJoined) gap.wasUnjoined = true;
      // For any gap, as a chat's history can hold the messages of its threads too.
      if (this.#gaps.size > 0 || this.#search) this.#overtakers.note(session, message.id);
    };
    if (message.native) return intake(message, { onAccepted });
    await this.#marking;

    const search = this.#search;
    // The search has not come this far, and would find the cursor already past what was missed.
    if (search?.contacts.claim(conversation)) {
      const findStart = () => search.contacts.startOf({ conversation, personId: sender.id });
      this.#open({ conversation, findStart, markedAtMs: search.markedAtMs });
    }

    const gap = this.#gaps.get(place);
    if (gap) {
      gap.waited ??= waitAtMost(ORDER_WAIT_MS, this.#fill(gap));
      await gap.waited;
    }
    return this.#gaps.has(place) ? intake(message, { onAccepted }) : this.#takeAndMoveCursor(message, { onAccepted });
  }

  /** Stores how far the chatter has got. Call it once no more messages can arrive. */
  close(): Promise<void> {
    return this.#ignored.save();
  }

  #takeAndMoveCursor(message: InboundMessage, options: IntakeOptions): Promise<Receipt> {
    return this.#needs.intake(message, {
      ...options,
      movesCursor: true,
      onIgnored: () => this.#ignored.passOver(message),
      onAccepted: (...accepted) => {
        this.#ignored.forget(message.conversation);
        options.onAccepted?.(...accepted);
      },
    });
  }

  async #mark(maxThreads: number | undefined): Promise<void> {
    const { store } = this.#needs;
    const { key, channel } = this.#account;
    const searches = channel.findConversations && maxThreads === undefined;
    await this.#ignored.save();
    const [known, keptSinceMs] = await Promise.all([
      readKnownCursors(store, key),
      searches ? cursorsKeptSince(store, key, store.now()) : undefined,
    ]);
    const markedAtMs = performance.now();
    this.#renewOpenGaps(markedAtMs - REACH_MS);

    const threads = known.filter(({ conversation }) => conversation.threadId);
    const quiet = new Set(threads.slice(maxThreads ?? threads.length));
    for (const cursor of known) {
      const { conversation, afterId } = cursor;
      const gap = this.#open({ conversation, findStart: () => ({ afterId }), markedAtMs, isDeferred: true });
      gap.isDeferred &&= quiet.has(cursor);
    }

    if (keptSinceMs === undefined) return;
    const contacts = new FirstContacts(this.#account, this.#needs, { known, keptSinceMs });
    this.#search = { contacts, markedAtMs: this.#search?.markedAtMs ?? markedAtMs };
  }

  /** A read that is under way may already be past the new absence, so it is begun afresh. */
  #renewOpenGaps(reachMs: number): void {
    this.#overtakers.forgetBefore(reachMs);
    for (const [place, gap] of this.#gaps) {
      if (gap.isDeferred && gap.markedAtMs < reachMs) this.#gaps.delete(place);
      else this.#gaps.set(place, { ...gap, filling: undefined, waited: undefined });
    }
  }

  /** A gap that is open already reaches further back, and stays. */
  #open(wanted: Gap): Gap {
    const place = placeOf(wanted.conversation);
    const gap = this.#gaps.get(place) ?? wanted;
    this.#gaps.set(place, gap);
    return gap;
  }

  #fill(gap: Gap): Promise<void> {
    const place = placeOf(gap.conversation);
    const isOpen = () => this.#gaps.get(place) === gap;
    gap.isDeferred = false;
    gap.filling ??= this.#keepTrying(isOpen, () => this.#takeMissed(gap)).then(() => {
      if (isOpen()) this.#gaps.delete(place);
    });
    return gap.filling;
  }

  async #findFirstContacts(search: Search): Promise<void> {
    const isCurrent = () => this.#search === search;
    await this.#keepTrying(isCurrent, async () => {
      for await (const { conversation, start } of search.contacts.find(
        this.#needs.store.now() - REACH_MS,
        this.#signal,
      )) {
        if (!isCurrent() || this.#signal.aborted) return;
        const gap = this.#open({ conversation, findStart: () => start, markedAtMs: search.markedAtMs });
        await waitAtMost(ORDER_WAIT_MS, this.#fill(gap));
      }
    });
    if (isCurrent()) this.#search = undefined;
  }

  async #takeMissed(gap: Gap): Promise<void> {
    const { conversation, findStart, markedAtMs } = gap;
    const start = await findStart();
    if (!start) return;
    const { afterId, notBeforeMs = 0 } = start;
    const sinceMs = Math.max(this.#needs.store.now() - REACH_MS, notBeforeMs);
    const query = { conversation, afterId, sinceMs, signal: this.#signal };
    const said = (await this.#account.channel.fetchMissed?.(query)) ?? [];
    const missed = afterId === "" && conversation.kind === "group" ? fromFirstCall(said) : said;

    const isLate = this.#overtakers.judge(missed, markedAtMs);
    const beforeCall = conversation.kind === "thread" ? missed.length - fromFirstCall(missed).length : 0;
    await Promise.all(
      missed.map((message, i) =>
        this.#takeAndMoveCursor(message, {
          isLate: (session) => isLate(i, session),
          predatesJoining: () => i < beforeCall && gap.wasUnjoined === true,
        }),
      ),
    );
  }

  /** Resolves once the work has succeeded, has failed for good, or is no longer wanted. */
  async #keepTrying(isWanted: () => boolean, work: () => Promise<void>): Promise<void> {
    const signal = this.#signal;
    for (let failures = 1; isWanted() && !signal.aborted; failures += 1) {
      try {
        await work();
        return this.#outage.recovered();
      } catch (error) {
        if (!signal.aborted && askedPauseMs(error) === undefined) this.#outage.failed(error);
        if (isFinal(error)) return;
        await pause(retryDelayMs(error, failures, RETRY), signal);
      }
    }
  }
}

/** The bot may have been let into a group only just now, and what was said there before it was called is not its affair. */
function fromFirstCall(messages: InboundMessage[]): InboundMessage[] {
  const first = messages.findIndex(({ addressed }) => addressed);
  return first < 0 ? [] : messages.slice(first);
}
