// How long a large file takes from `send_file` to each platform, and what it adds to the bot's memory.
// Usage: node bench/sending.mjs [megabytes]
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { check, MB, round, wallMs } from "./support/measure.mjs";
import { startModel } from "./support/model.mjs";
import { makeHome, startServer } from "./support/natter.mjs";
import { PLATFORMS } from "./support/platforms.mjs";

const megabytes = Number(process.argv[2] ?? 20);
const BOUNDS = { ms: 3000, addedMb: 80 };
const FILES = { "small.bin": randomBytes(1000), "large.bin": randomBytes(megabytes * MB) };
const SHOWN = {
  telegram: (fake) => fake.messages,
  discord: (fake) => [...fake.chats.shown.values()],
  slack: (fake) => fake.shown("DU1"),
};

const model = await startModel(({ body, said }) =>
  body.messages.at(-1).role === "tool" ? { text: "Done." } : { calls: [{ name: "send_file", input: { path: said } }] },
);

for (const [id, start] of Object.entries(PLATFORMS)) {
  let onAnswer;
  const { fake, settings, idOf, say } = await start((_, text) => text.startsWith("Done.") && onAnswer());
  const channels = { [id]: { ...settings, streaming: { mode: "off" } } };
  const home = makeHome({ model, channels, owners: [`${id}:${idOf(1)}`] });
  for (const [name, bytes] of Object.entries(FILES)) writeFileSync(join(home.workspace, name), bytes);
  const server = await startServer(home);
  const ask = (name) =>
    new Promise((resolve) => {
      onAnswer = resolve;
      say(1, name);
    });

  await ask("small.bin");
  const before = await server.usage({ collect: true });
  const ms = await wallMs(() => ask("large.bin"));
  const after = await server.usage({ collect: true });
  const addedMb = (after.peakRss - before.peakRss) / MB;
  const keptMb = (after.live - before.live) / MB;
  console.log(
    `${id}, ${megabytes} MB: ${round(ms, 0)} ms, ${round(addedMb, 0)} MB more at the peak, ${round(keptMb)} MB kept`,
  );

  const sent = SHOWN[id](fake).flatMap(({ files = [] }) => files);
  check(sent.length === 2 && FILES["large.bin"].equals(sent[1].bytes), `${id}: the file did not arrive whole`);
  check(ms < BOUNDS.ms, `${id}: sending took over ${BOUNDS.ms} ms`);
  check(addedMb < BOUNDS.addedMb, `${id}: sending added over ${BOUNDS.addedMb} MB`);
  await server.stop();
  await fake.close();
}
await model.close();
