import { localTime } from "../../base/time.js";
import { type ZipEntry, zip } from "../../base/zip.js";
import { filesIn } from "../../chat/people/export-files.js";
import { wordsOf } from "../../chat/people/export-words.js";
import { describeWhen } from "../../chat/schedule/jobs.js";
import type { Parts } from "../../chat/services.js";
import type { Holdings } from "../../state/erasure/holdings.js";
import { toCsv } from "./usage-csv.js";

const CONTENTS = `conversations/  Your own conversations with the bot
groups/         What you said in groups
notes/          The notes and files in your private folder
files/          The other files that you sent, or were sent
jobs.txt        Your reminders and recurring jobs
ratings.txt     Your thumbs-up and thumbs-down on answers
usage.csv       What your messages used, by day, model and group
stored.json     What the bot's add-ons keep about you

Whatever is not here, the bot has none of.`;

/** A zip archive of one person's data, for that person to read. */
export function exportPerson(parts: Parts, holdings: Holdings): AsyncGenerator<Buffer, void> {
  return zip(entriesOf(parts, holdings), new Date(parts.store.now()));
}

async function* entriesOf(parts: Parts, holdings: Holdings): AsyncGenerator<ZipEntry> {
  const { person, name, pairing, spend, values } = holdings;
  const { timeZone = parts.timeZone } = pairing;
  const about = [
    `The data of ${name ? `${name} (${person})` : person}, as of ${localTime(parts.store.now(), timeZone)}.`,
    `Times are in the zone ${timeZone}.`,
    ...pairing.accounts.map((account) => `You are approved to chat with ${account}.`),
  ];
  yield { path: "README.txt", content: `${about.join("\n")}\n\n${CONTENTS}\n` };
  yield* wordsOf({ ...parts, timeZone }, holdings);
  yield* filesIn(parts, holdings);

  const jobs = holdings.jobs.flatMap((job) =>
    job.task.kind === "job" ? `${describeWhen(job, job.task.timeZone)}\n  ${job.task.prompt}\n` : [],
  );
  if (jobs.length > 0) yield { path: "jobs.txt", content: parts.secrets.maskKnown(jobs.join("\n")) };
  const ratings = holdings.ratings.map(({ atMs, rating }) => `${localTime(atMs, timeZone)} thumbs ${rating}\n`);
  if (ratings.length > 0) yield { path: "ratings.txt", content: ratings.join("") };
  if (spend.length > 0) {
    const rows = spend.map(({ spend, ...labels }) => ({ ...labels, ...spend }));
    yield { path: "usage.csv", content: toCsv({ by: ["day", "model", "agent", "group", "cause"], rows }) };
  }
  if (values.length > 0)
    yield { path: "stored.json", content: parts.secrets.maskKnown(JSON.stringify(values, null, 2)) };
}
