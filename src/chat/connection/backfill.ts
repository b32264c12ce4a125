// Invariants:
// - A known conversation's gap is marked before a new message can move its cursor, however many conversations there are.
// - While a gap is open, new messages leave the cursor where it is. So a crash loses no gap, and the next start marks it again.
// - A gap closes only when it has been read, when the platform refuses it for good, or when it was deferred and is a day old.
// - Every gap that is not deferred is read in the end, and any gap is read at once when someone writes there.
// - A message may be read twice, which is harmless: intake drops a duplicate.

import type { Logger } from "../../base/logging/logger.js";
import { OutageLog } from "../../base/logging/outage.js";
import { askedPauseMs, retry } from "../../base/retry.js";
import { DAY_MS, MINUTE_MS, SECOND_MS, waitAtMost } from "../../base/time.js";
import { type Account, personId } from "../../core/channel/account.js";
import { type Conversation, type InboundMessage, placeOf, type Receipt } from "../../core/channel/messages.js";
import { cursorsKeptSince, IgnoredMessages, readKnownCursors } from "../../state/channels/cursors.js";
import { withoutErased } from "../../state/people/erased.js";
import type { Intake } from "../intake/intake.js";
import type { Services } from "../services.js";
import { FirstContacts, type Start } from "./first-contacts.js";
import { Overtakers } from "./overtakers.js";

const REACH_MS = DAY_MS;
const RETRY = { firstMs: SECOND_MS, maxMs: 5 * MINUTE_MS };
// A new message waits this long for those missed before it, and is still acknowledged within three seconds.
const ORDER_WAIT_MS = 1500;
// The search for first contacts waits for this many known conversations, and then runs beside the rest.
const GAPS_BEFORE_SEARCH = 500;

type Needs = Pick<Services, "store" | "snapshot"> & { intake: Intake["receive"]; log: Logger };
type IntakeOptions = NonNullable<Parameters<Intake["receive"]>[1]>;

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
  /** Tells the read that is under way that someone is waiting for it. */
  hurry?(): void;
  /** What the latest new message in this conversation waited for. */
  waited?: Promise<void>;
}

interface Search {
  contacts: FirstContacts;
  markedAtMs: number;
  running?: Promise<void>;
  hasEnded?: boolean;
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
  /** The latest search for first contacts. */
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
    const gaps = [...this.#gaps.values()].filter(({ isDeferred }) => !isDeferred);
    await this.#fillInTurn(gaps.slice(0, GAPS_BEFORE_SEARCH));
    if (search) search.running ??= this.#findFirstContacts(search);
    await this.#fillInTurn(gaps.slice(GAPS_BEFORE_SEARCH));
  }

  /** While a gap is open the cursor stays behind it, so that a crash cannot skip what is in it. */
  async receive(message: InboundMessage): Promise<Receipt> {
    const { intake } = this.#needs;
    // An edit is of an older message, and must not move the cursor back to that.
    if (!this.#account.channel.fetchMissed || message.editedAtMs !== undefined) return intake(message);
    const { conversation, sender } = message;
    const key = placeOf(conversation);
    const onAccepted = (session: string, hadJoined: boolean) => {
      const gap = this.#gaps.get(key);
      if (gap && !hadJoined) gap.wasUnjoined = true;
      // For any gap, as a chat's history can hold the messages of its threads too.
      if (this.#gaps.size > 0 || (this.#search && !this.#search.hasEnded)) this.#overtakers.note(session, message.id);
    };
    if (message.native) return intake(message, { onAccepted });
    await this.#marking;

    const search = this.#search;
    // The search has not come this far, and would find the cursor already past what was missed.
    if (search && mayHaveMissed(search, conversation) && search.contacts.claim(conversation)) {
      const findStart = () => search.contacts.startOf({ conversation, personId: sender.id });
      this.#open({ conversation, findStart, markedAtMs: search.markedAtMs });
    }

    const gap = this.#gaps.get(key);
    if (gap) {
      gap.waited ??= waitAtMost(ORDER_WAIT_MS, this.#fill(gap));
      gap.hurry?.();
      await gap.waited;
    }
    return this.#gaps.has(key) ? intake(message, { onAccepted }) : this.#takeAndMoveCursor(message, { onAccepted });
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
        this.#ignored.noteKnown(message.conversation);
        if (message.answerIn) this.#ignored.noteKnown(message.answerIn);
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
      this.#ignored.noteKnown(conversation);
      const gap = this.#open({ conversation, findStart: () => ({ afterId }), markedAtMs, isDeferred: true });
      gap.isDeferred &&= quiet.has(cursor);
    }

    if (keptSinceMs === undefined) return;
    const contacts = new FirstContacts(this.#account, this.#needs, { known, keptSinceMs });
    const unfinished = this.#search?.hasEnded ? undefined : this.#search;
    this.#search = { contacts, markedAtMs: unfinished?.markedAtMs ?? markedAtMs };
  }

  /** A read that is under way may already be past the new absence, so it is begun afresh. */
  #renewOpenGaps(reachMs: number): void {
    this.#overtakers.forgetBefore(reachMs);
    for (const [key, gap] of this.#gaps) {
      if (gap.isDeferred && gap.markedAtMs < reachMs) this.#gaps.delete(key);
      else this.#gaps.set(key, { ...gap, filling: undefined, waited: undefined, hurry: undefined });
    }
  }

  /** A gap that is open already reaches further back, and stays. */
  #open(wanted: Gap): Gap {
    const key = placeOf(wanted.conversation);
    const gap = this.#gaps.get(key) ?? wanted;
    this.#gaps.set(key, gap);
    return gap;
  }

  async #fillInTurn(gaps: Gap[]): Promise<void> {
    for (const gap of gaps) await waitAtMost(ORDER_WAIT_MS, this.#fill(gap));
  }

  #fill(gap: Gap): Promise<void> {
    if (gap.filling) return gap.filling;
    const key = placeOf(gap.conversation);
    const isOpen = () => this.#gaps.get(key) === gap;
    gap.isDeferred = false;
    const awaited = new Promise<void>((resolve) => {
      gap.hurry = resolve;
    });
    gap.filling = this.#keepTrying(isOpen, () => this.#takeMissed(gap, awaited)).then(() => {
      if (isOpen()) this.#gaps.delete(key);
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
    search.hasEnded = true;
  }

  async #takeMissed(gap: Gap, awaited: Promise<void>): Promise<void> {
    const { conversation, findStart, markedAtMs } = gap;
    const start = await findStart();
    if (!start) return;
    const { afterId, notBeforeMs = 0 } = start;
    // From when the gap was marked, so that a long wait for its turn costs it nothing.
    const sinceMs = Math.max(
      this.#needs.store.now() - Math.round(performance.now() - markedAtMs) - REACH_MS,
      notBeforeMs,
    );
    const query = { conversation, afterId, sinceMs, signal: this.#signal, awaited };
    const fetched = (await this.#account.channel.fetchMissed?.(query)) ?? [];
    const said = await withoutErased(this.#needs.store, fetched, ({ sender, sentAtMs = Number.POSITIVE_INFINITY }) => ({
      person: personId(this.#account.channelId, sender.id),
      atMs: sentAtMs,
    }));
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
    const attempt = async () => {
      if (signal.aborted || !isWanted()) return;
      await work();
      this.#outage.recovered();
    };
    const report = (error: unknown) => {
      if (!signal.aborted && askedPauseMs(error) === undefined) this.#outage.failed(error);
    };
    await retry(attempt, { backoff: RETRY, signal, onRetry: report }).catch(report);
  }
}

/** A search that has ended has still not seen the direct chats that a platform does not list, or those past its limit. */
function mayHaveMissed({ hasEnded, contacts, markedAtMs }: Search, { kind, threadId }: Conversation): boolean {
  if (!hasEnded) return true;
  const isOutOfSight = contacts.wasCutShort || (kind === "direct" && !threadId);
  return isOutOfSight && performance.now() - markedAtMs < REACH_MS;
}

/** The bot may have been let into a group only just now, and what was said there before it was called is not its affair. */
function fromFirstCall(messages: InboundMessage[]): InboundMessage[] {
  const first = messages.findIndex(({ addressed }) => addressed);
  return first < 0 ? [] : messages.slice(first);
}
