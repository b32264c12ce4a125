// What it costs to parse, split and render an answer for each platform: once, and again for each of its drafts.
// Usage: node bench/rendering.mjs
import { format as discord } from "../dist/channels/discord/render.js";
import { format as slack } from "../dist/channels/slack/render.js";
import { format as telegram } from "../dist/channels/telegram/render.js";
import { layOut } from "../dist/src/chat/outbox/layout.js";
import { isPreviewDue } from "../dist/src/chat/turn/model/preview.js";
import { check, cpuMs, round } from "./support/measure.mjs";
import { prose } from "./support/prose.mjs";

const PASSAGE_CHARS = 100_000;
const DELTA_CHARS = 400;
// Drafts read the first passages most often, and those may be the harder ones. Quadratic work would take 100 times as long.
const MAX_GROWTH = 25;

const WORKS = {
  "final text": (markdown, format) => layOut({ markdown }, format).map(format.render),
  "all its drafts"(markdown, format) {
    for (let length = DELTA_CHARS, shown = 0; length < markdown.length; length += DELTA_CHARS) {
      if (!isPreviewDue(length, shown)) continue;
      shown = length;
      format.render(layOut({ markdown: markdown.slice(0, length) }, format).at(-1));
    }
  },
};

/** One run may pay for compiling, or for collecting another's garbage. */
const leastCpuMs = async (work) => Math.min(await cpuMs(work), await cpuMs(work), await cpuMs(work));

const passages = Array.from({ length: 10 }, () => prose(PASSAGE_CHARS));
const rows = {};
for (const [channel, format] of Object.entries({ telegram, discord, slack })) {
  for (const [name, work] of Object.entries(WORKS)) {
    const small = (await leastCpuMs(() => passages.map((passage) => work(passage, format)))) / passages.length;
    const large = await leastCpuMs(() => work(passages.join("\n\n"), format));
    rows[`${channel}, ${name}`] = { "100,000 characters": round(small, 0), "1,000,000": round(large, 0) };
    check(large < MAX_GROWTH * small, `${channel}, ${name}: ${round(large / small)} times as long`);
  }
}
console.log("Milliseconds of CPU");
console.table(rows);
