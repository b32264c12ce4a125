// The part of the `limits` benchmark in which every file is legal, and their number is the trouble.
import { existsSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { check, MB, round, wallMs } from "./measure.mjs";
import { startModel } from "./model.mjs";
import { makeHome, startServer } from "./natter.mjs";
import { PLATFORMS } from "./platforms.mjs";
import { Screens } from "./screens.mjs";

const CROWD = { people: 256, fileMb: 19, maxResidentMb: 400, timeoutMs: 600_000 };
const REFUSALS = { batches: 10, size: 300, maxGrowth: 1.5 };
const [OWNER, STRANGER] = [1, 2];

/** One line of text, and an image's worth of bytes that no page shows. */
function largePdf() {
  const line = "BT /F 12 Tf 20 100 Td (Total due 42) Tj ET";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
    `<</Length ${line.length}>> stream\n${line}\nendstream`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    `<</Length ${CROWD.fileMb * MB}>> stream\n${"x".repeat(CROWD.fileMb * MB)}\nendstream`,
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [i, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${i + 1} 0 obj ${object} endobj\n`;
  }
  return Buffer.from(
    `${body}${table}trailer <</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${body.length}\n%%EOF`,
  );
}

export async function withServer({ respond, ...config }, measure) {
  const screens = new Screens();
  const model = await startModel(respond);
  const { fake, say, settings } = await PLATFORMS.telegram(screens.show);
  const home = makeHome({ model, channels: { telegram: settings }, owners: [`telegram:${OWNER}`], ...config });
  const server = await startServer(home);
  try {
    return await measure({ server, home, fake, say, screens, ask: screens.asking(say) });
  } finally {
    server.child.kill("SIGKILL");
    await Promise.all([fake.close(), model.close()]);
  }
}

function crowdOfPdfs() {
  const respond = ({ said }) => ({ text: said.includes("Total due 42") ? "Read it." : "Missed it." });
  return withServer({ respond }, async ({ server, fake, say, screens }) => {
    const document = { ...fake.upload(largePdf()), file_name: "a.pdf", mime_type: "application/pdf" };
    const people = Array.from({ length: CROWD.people }, (_, i) => 100 + i);
    const replies = people.map((person) => screens.until(person, /\S/, CROWD.timeoutMs));
    for (const person of people) say(person, undefined, { document });

    const ms = await wallMs(() => Promise.all(replies));
    const read = (await Promise.all(replies)).filter((reply) => reply.startsWith("Read")).length;
    const { peakRss } = await server.usage();
    check(read === CROWD.people, `only ${read} of the PDFs were read`);
    check(peakRss < CROWD.maxResidentMb * MB, "the crowd's PDFs took too much memory");
    return `${read} read in ${round(ms / 1000, 0)} s, at a peak of ${round(peakRss / MB, 0)} MB resident`;
  });
}

function spentStranger() {
  const budgets = { stranger: { daily: { tokens: 0 } } };
  return withServer({ respond: () => ({ text: "Hello." }), budgets }, async ({ server, home, fake, say, ask }) => {
    const create = { width: 1200, height: 900, channels: 3, background: "teal" };
    const photo = { ...fake.upload(await sharp({ create }).jpeg().toBuffer()), file_name: "a.jpg" };
    const words = "word ".repeat(600);
    await ask(STRANGER, words, /budget/);

    // Later refusals are silent. /undo waits behind them, and so shows when they are done.
    const costs = [];
    for (let batch = 0; batch < REFUSALS.batches; batch += 1) {
      const before = await server.usage();
      for (let i = 0; i < REFUSALS.size; i += 2) {
        say(STRANGER, words);
        say(STRANGER, undefined, { document: photo });
        await ask(STRANGER, "/undo", /no message of yours|I took/);
      }
      costs.push(((await server.usage()).cpuMs - before.cpuMs) / REFUSALS.size);
    }

    // The first batch pays for compiling the code.
    const [early, late] = [costs[1], costs.at(-1)];
    const fetched = fake.calls.filter(({ method }) => method === "getFile").length;
    check(fetched === 0 && !existsSync(join(home.stateDir, "attachments")), "a spent stranger's files were opened");
    check(late < REFUSALS.maxGrowth * early, "a refusal costs more for the refusals before it");
    return `${fetched} files fetched, and ${round(early, 1)} ms of CPU a refusal at first, ${round(late, 1)} at the end`;
  });
}

export async function runAttachmentLimits() {
  console.log(`${REFUSALS.batches * REFUSALS.size} messages from a spent stranger: ${await spentStranger()}`);
  console.log(`${CROWD.people} PDFs of ${CROWD.fileMb} MB at once: ${await crowdOfPdfs()}`);
}
