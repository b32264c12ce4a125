// Nothing is acknowledged before it is stored, nothing unverified is accepted, and nothing is answered twice.
import { describe, expect, test } from "vitest";
import { spawnIn } from "../support/cli.js";
import { latch, never } from "../support/scratch.js";
import { createWorld } from "../support/world.js";
import { IDS, PLATFORMS, shownTo, startBot, startFake, textsOf, vendorEnv } from "./support.js";

describe.each(Object.keys(PLATFORMS))("%s", (id) => {
  test("a message that could not be stored is not acknowledged, and its redelivery is answered once", async () => {
    const stored = latch();
    let calls = 0;
    const change = (context) => ({
      async receive(message) {
        if (++calls === 1) throw new Error("The disk is full.");
        await stored;
        return context.receive(message);
      },
    });
    const { fake, bot, model } = await startBot(id, { change });
    const event = fake.event(1, "hello");
    expect(await fake.deliver(event)).toBe(503);

    let status: number | undefined;
    const delivery = fake.deliver(event).then((answer) => (status = answer));
    await expect.poll(() => calls).toBe(2);
    await bot.settle();
    expect(status).toBeUndefined();
    stored.open();
    expect([await delivery, await fake.deliver(event)]).toEqual([200, 200]);
    await bot.settle();
    expect([textsOf(shownTo(fake, 1)), model.requests.length]).toEqual([["echo: hello"], 1]);
  });
});

describe.each(IDS)("%s", (id) => {
  test("refuses a webhook with no signature or a wrong one, and says so once", async () => {
    const { fake, bot, model, logged } = await startBot(id);
    const event = fake.event(1, "hello");
    // Nor may it come in by the history.
    fake.comments?.pop();
    expect(await fake.deliver(event, fake.forged(event))).toBe(401);
    expect(await fake.deliver(event, { body: JSON.stringify(event) })).toBe(401);
    await bot.settle();
    expect(model.requests).toEqual([]);
    expect(logged("warn")).toEqual([expect.stringMatching(/^Refused a webhook/)]);
  });

  test("from the configuration file, a kill after the acknowledgement loses nothing", async () => {
    const fake = await startFake(id);
    const world = await createWorld();
    const section = { ...fake.settings, pacing: false, ...(id === "github" && { groups: { "Acme/Widgets": {} } }) };
    Object.assign(world.config, {
      channels: { [id]: section },
      commands: { ownerAllowFrom: [`${id}:${fake.idOf(1)}`] },
    });

    async function launch() {
      const bot = spawnIn(world, ["start"], { env: vendorEnv(fake) });
      await expect.poll(() => bot.logged("info")).toContain("Connected.");
      const [url] = bot.stderr.match(new RegExp(`http://127\\.0\\.0\\.1:\\d+/webhooks/${id}/default`));
      fake.webhook = (init) => fetch(url, init);
      return bot;
    }

    world.model.respond = () => ({ after: never() });
    const first = await launch();
    const event = await fake.say(1, "one");
    await first.signal("SIGKILL");

    world.model.respond = ({ said }) => ({ text: said.split(" ").at(-1) });
    await launch();
    await expect.poll(() => textsOf(shownTo(fake, 1))).toEqual(["one"]);
    expect(await fake.deliver(event)).toBe(200);
    await fake.say(1, "two");
    await expect.poll(() => textsOf(shownTo(fake, 1))).toEqual(["one", "two"]);
  });
});

test("WhatsApp's check of the webhook is answered only with the verify token", async () => {
  const { fake } = await startBot("whatsapp");
  const verify = (token) => fake.webhook({}, `?hub.mode=subscribe&hub.challenge=1158201444&hub.verify_token=${token}`);
  expect(await (await verify(fake.keys.verifyToken)).text()).toBe("1158201444");
  expect((await verify("wrong")).status).toBe(403);
});

test("Google Chat refuses a token that Google made for another add-on", async () => {
  const { fake } = await startBot("googlechat");
  const event = fake.event(1, "hello");
  const email = "service-42@gcp-sa-gsuiteaddons.iam.gserviceaccount.com";
  expect(await fake.deliver(event, fake.signed(event, { email }))).toBe(401);
});

test.each([
  ["teams", "from Web Chat, where anyone can claim the owner's id", { fields: { channelId: "webchat" } }],
  ["whatsapp", "to another number of the same app", { numberId: "999" }],
])("%s ignores a message %s", async (id, _, how) => {
  const { ask, model } = await startBot(id);
  expect([await ask(1, "hello", how), model.requests]).toEqual([[], []]);
});
