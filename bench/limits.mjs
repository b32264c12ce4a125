// Each limited input, far past its limit, against the built server with a capped heap. The refusal must come within a
// time cap and a memory cap, and the next person must be answered. Then a hostile guest tries to make another person wait.
// Last come a spent stranger's files, and a crowd's. Usage: node bench/limits.mjs [part of a title, "hostile" or "files"]
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { WebSocket } from "ws";
import { runAttachmentLimits } from "./support/attachment-limits.mjs";
import { runHostileGuest } from "./support/hostile-guest.mjs";
import { check, entriesNamed, MB, round, wallMs } from "./support/measure.mjs";
import { startModel } from "./support/model.mjs";
import { makeHome, runNatter, startServer } from "./support/natter.mjs";
import { PLATFORMS } from "./support/platforms.mjs";
import { inDeltas } from "./support/prose.mjs";
import { Screens } from "./support/screens.mjs";

const CAPS = { heapMb: 96, residentMb: 250, ms: 3000 };
const NODE_FLAGS = [`--max-old-space-size=${CAPS.heapMb}`];
const [OWNER, NEXT_PERSON] = [1, 2];

const huge = Buffer.alloc(300 * MB, "Some words. ");
const create = { width: 16_000, height: 16_000, channels: 3, background: "white" };
const vastImage = await sharp({ create }).png({ compressionLevel: 1 }).toBuffer();

const model = await startModel(({ said, body }) => {
  if (said.startsWith("flood")) return { after: new Promise(() => {}) };
  if (body.messages.at(-1).role === "tool") return { text: body.messages.at(-1).content };
  const [, path] = /^write (.+)/.exec(said) ?? [];
  if (path) return { calls: [{ name: "write", input: { path, content: "A note." } }] };
  const [, unit] = /^nest (.+)/.exec(said) ?? [];
  return { text: unit ? inDeltas(`${unit.repeat(50_000)} deep`) : "Hello." };
});

const sendFile = (file, claimedSize, refusal) => ({
  platform: "discord",
  provoke: ({ fake, ask }) =>
    ask(OWNER, "See", refusal, { attachments: [{ ...fake.upload(file), size: claimedSize ?? file.bytes.length }] }),
});

const sendFrame = (signsIn) => ({
  async provoke({ server: { url, token } }) {
    // A mask of zeros spares this process the time of masking.
    const socket = new WebSocket(`${url.replace("http", "ws")}/ws`, { generateMask() {} }).on("error", () => {});
    await once(socket, "open");
    if (signsIn) {
      socket.send(JSON.stringify({ type: "req", id: 0, method: "connect", params: { auth: { token } } }));
      await once(socket, "message");
    }
    socket.send(huge);
    const code = await new Promise((resolve) => socket.once("close", resolve));
    if (code !== 1009) throw new Error(`The socket closed with ${code}.`);
  },
});

/** `provoke` resolves once the refusal has come. A file that `stopsTheStart` is refused before there is a server. */
const CASES = {
  "A message of 5,000,000 characters": {
    provoke: ({ ask }) => ask(OWNER, "word ".repeat(1_000_000), /is over 200000 characters/),
  },
  "An attachment of 300 MB": sendFile({ name: "a.txt", mediaType: "text/plain", bytes: huge }, undefined, /over 20 MB/),
  "The same, said to be of 1 kB": sendFile({ name: "a.txt", mediaType: "text/plain", bytes: huge }, 1000, /over 20 MB/),
  "An image of 256 million pixels": sendFile(
    { name: "a.png", mediaType: "image/png", bytes: vastImage },
    undefined,
    /a\.png/,
  ),
  "A gateway frame of 300 MB": sendFrame(true),
  "The same, before signing in": sendFrame(false),
  "A webhook's body of 300 MB": {
    // The address has to be HTTPS, which the gateway does not speak, so the fake can deliver no next message.
    settings: { webhookUrl: "https://127.0.0.1:1/" },
    isDeaf: true,
    async provoke({ server, fake }) {
      const secret = fake.calls.find(({ method }) => method === "setWebhook").params.secret_token;
      const headers = { "x-telegram-bot-api-secret-token": secret };
      const { status } = await fetch(`${server.url}/webhooks/telegram/default`, {
        method: "POST",
        headers,
        body: huge,
      });
      if (status !== 413) throw new Error(`The answer was ${status}.`);
    },
  },
  "A workspace file of 300 MB": {
    files: { "workspace/AGENTS.md": huge },
    provoke: ({ ask }) => ask(OWNER, "/context list", /AGENTS\.md.*cut/),
  },
  "A note 1,900 folders deep": {
    provoke: ({ ask }) => ask(OWNER, `write memory/${"a/".repeat(1900)}n.md`, /too deep/),
  },
  "An answer 50,000 quotes deep": { provoke: ({ ask }) => ask(OWNER, "nest >") },
  "An answer 50,000 lists deep": { provoke: ({ ask }) => ask(OWNER, "nest - ") },
  "An answer 50,000 emphases deep": { provoke: ({ ask }) => ask(OWNER, "nest *a _") },
  "2,000 messages from one sender": {
    async provoke({ say, screens }) {
      const [refused, lastRead] = [/too many messages waiting/, /telegram:1/];
      for (let i = 0; i < 2000; i += 1) say(OWNER, `flood ${i}`);
      say(OWNER, "/whoami");
      if (!refused.test(await screens.until(OWNER, lastRead))) throw new Error("The flood was not refused.");
    },
  },
  "2,000 strangers asking to pair": {
    settings: { dmPolicy: "pairing", allowFrom: [NEXT_PERSON] },
    async provoke({ say, ask, fake }) {
      for (let i = 0; i < 2000; i += 1) say(1000 + i, "Hello");
      await ask(OWNER, "/whoami", /telegram:1/);
      const codes = fake.messages.filter(({ text }) => text.includes("pairing approve")).length;
      if (codes !== 200) throw new Error(`${codes} strangers got a code.`);
    },
  },
  "A configuration file of 300 MB": { stopsTheStart: "natter.json" },
  "A .env file of 300 MB": { stopsTheStart: ".env" },
};

/** Left to the kernel, the write would reach the disk later, and hold up the server's syncs in another case. */
const putFile = (home, path, bytes) => writeFileSync(join(home.folder, path), bytes, { flush: true });

async function whileRunning({ platform: id = "telegram", settings, files = {}, provoke, isDeaf }) {
  const screens = new Screens();
  const { fake, say, idOf, ...platform } = await PLATFORMS[id](screens.show);
  const channels = { [id]: { ...platform.settings, ...settings } };
  const home = makeHome({ model, channels, owners: [`${id}:${idOf(OWNER)}`] });
  for (const [path, bytes] of Object.entries(files)) putFile(home, path, bytes);
  const server = await startServer(home, NODE_FLAGS);
  const ask = screens.asking(say);

  const ms = await wallMs(() => provoke({ server, fake, screens, say, ask }));
  if (!isDeaf) await ask(NEXT_PERSON, "Hello");
  const { peakRss } = await server.usage();
  server.child.kill("SIGKILL");
  await fake.close();
  return { ms, peakRss };
}

async function atTheStart(file) {
  const home = makeHome({ model });
  putFile(home, file, huge);
  const run = runNatter(home, ["start"], NODE_FLAGS);
  const [ms, { peakRss }] = await Promise.all([wallMs(() => run.ended), run.usageAtExit()]);
  if (!run.log.includes(`${file} (it is over 1 MB)`)) throw new Error(`It said: ${run.log}`);
  return { ms, peakRss };
}

async function runCases(word) {
  const rows = {};
  for (const [title, input] of entriesNamed(CASES, word)) {
    const { ms, peakRss } = await (input.stopsTheStart ? atTheStart(input.stopsTheStart) : whileRunning(input));
    rows[title] = { ms: round(ms, 0), "peak resident MB": round(peakRss / MB, 0) };
    check(ms < CAPS.ms && peakRss < CAPS.residentMb * MB, `${title} passed a cap`);
  }
  console.log(`With a heap of at most ${CAPS.heapMb} MB:`);
  console.table(rows);
}

const only = process.argv[2];
if (only !== "hostile" && only !== "files") await runCases(only);
if (!only || only === "hostile") await runHostileGuest();
if (!only || only === "files") await runAttachmentLimits();
await model.close();
