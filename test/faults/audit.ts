import { readTranscript } from "../../src/state/sessions/transcript.js";
import { openBackend } from "../../src/storage/open.js";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const surplus = (values) => values.length - new Set(values).size;
const sum = (items, count) => items.reduce((total, item) => total + count(item), 0);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

export const answersIn = (cluster, chat) => cluster.shown(chat).filter((text) => text.startsWith("echo: "));

/** Compares what each chat wrote with what it was shown, what was stored, and what the processes noted. */
export async function audit(cluster, written) {
  const transcripts = await readTranscripts(cluster);
  const entries = transcripts.flat();
  const stored = (type) => entries.filter((entry) => entry.type === type && entry.text).map(({ text }) => text);
  const results = entries.filter(({ type }) => type === "tool");
  const journal = cluster.journal();
  const charged = journal.flatMap((entry) => entry.charged ?? []);
  const repeats = repeatedSends(cluster, journal);

  const chats = [...written].map(([chat, texts]) => {
    const shown = answersIn(cluster, chat);
    return { expected: texts.map((text) => `echo: ${text}`), shown, firsts: [...new Set(shown)] };
  });
  const messages = sum(chats, ({ expected }) => expected.length);
  const isOutOfPlace = (text, i, texts) => i > 0 && numberOf(text) < numberOf(texts[i - 1]);
  const asked = (transcript) => transcript.filter(({ type }) => type === "user").map(({ text }) => text);

  return {
    wrongs: {
      lost: sum(chats, ({ expected, firsts }) => expected.filter((text) => !firsts.includes(text)).length),
      outOfOrder: sum(chats, ({ firsts }) => firsts.filter(isOutOfPlace).length),
      storedOutOfOrder: sum(transcripts, (transcript) => asked(transcript).filter(isOutOfPlace).length),
      notStored: 2 * messages - new Set(stored("user")).size - new Set(stored("assistant")).size,
      storedTwice: surplus(stored("user")) + surplus(stored("assistant")) + surplus(results.map((r) => r.callId)),
      toolsRunAgain: surplus(charged),
      resultsWithoutRun: results.filter(({ failed, text }) => !failed && !charged.includes(text)).length,
      unexcusedRepeats: repeats.filter(({ cause }) => !cause).length,
      unexplainedExits: cluster.everyone.filter(diedByItself).map(describeExit),
      bugsLogged: cluster.everyone.flatMap(({ stderr }) => stderr.match(/.*Unexpected error.*/g) ?? []),
    },
    counts: {
      messages,
      sessions: transcripts.length,
      toolRuns: charged.length,
      toolOutcomesUnknown: results.filter(({ failed }) => failed).length,
      modelCallsRepeated: cluster.model.requests.length - entries.filter(({ type }) => type === "assistant").length,
      answersShownAgain: sum(chats, ({ shown }) => surplus(shown)),
      ofThoseAfterALaterAnswer: sum(chats, ({ shown }) => shown.filter(isOutOfPlace).length),
      sendsRepeated: Object.fromEntries([...groupBy(repeats, ({ cause }) => cause)].map(([k, v]) => [k, v.length])),
    },
  };
}

const numberOf = (text) => Number(/\d+/.exec(text)[0]);

const diedByItself = ({ isGone, endedBy, code, stderr }) =>
  isGone && (endedBy === "SIGTERM" ? code !== 0 : !endedBy && !stderr.includes("Cannot use Redis"));

const describeExit = ({ role, endedBy, wasFrozen, child, stderr }) =>
  JSON.stringify({ role, endedBy, wasFrozen, status: child.signalCode ?? child.exitCode, log: stderr.slice(-1000) });

/** A send may be repeated only if it was a holder's last in its chat, and a fault then took the lease from it. */
function repeatedSends({ everyone }, journal) {
  const sends = journal.filter(({ sent }) => sent);
  const lastInChat = new Map(sends.map((send) => [`${send.term} ${send.chat}`, send]));
  const lastTerm = new Map(sends.map(({ pid, term }) => [pid, term]));

  const causeOf = (send) => {
    if (lastInChat.get(`${send.term} ${send.chat}`) !== send) return undefined;
    const { endedBy, stderr } = everyone.findLast(({ child }) => child.pid === send.pid);
    if (endedBy === "SIGKILL" && lastTerm.get(send.pid) === send.term) return "holder killed";
    const wasStopped = endedBy === "SIGTERM" && lastTerm.get(send.pid) === send.term;
    const since = wasStopped ? stderr.lastIndexOf("Connected.") : 0;
    return stderr.includes("Could not renew", since) ? "lease lost" : undefined;
  };

  // A frozen holder may note its send after the next holder has, so any one copy may be the one that needs no excuse.
  return [...groupBy(sends, ({ sent }) => sent).values()].flatMap((copies) => {
    const causes = copies.map(causeOf);
    const proper = causes.includes(undefined) ? causes.indexOf(undefined) : causes.length - 1;
    return causes.toSpliced(proper, 1).map((cause) => ({ cause }));
  });
}

async function readTranscripts({ stateDir, redis }) {
  const config = { queue: { redisUrl: redis.url, prefix: "natter" } };
  const { store, close } = await openBackend({ stateDir, config }, { log, exclusive: false });
  const sessions = await store.members("sessions");
  return Promise.all(sessions.map((session) => readTranscript(store, session, 0))).finally(close);
}
