import { setTimeout as sleep } from "node:timers/promises";
import { BOT } from "../../src/testing/discord-chats.js";
import { FakeDiscord } from "../../src/testing/fake-discord.js";

const PEOPLE = { owner: "100000000000000001", member: "100000000000000002", guest: "100000000000000009" };

const FAILURES = {
  rate_limit: { status: 429, retryAfter: 1 },
  outage: { status: 502, times: Number.POSITIVE_INFINITY },
  blocked: { status: 403, code: 50007, message: "Cannot send messages to this user", times: Number.POSITIVE_INFINITY },
};

/** Discord as the channel contract drives it. `fake.chats.onShown` is told of each send. */
export async function start() {
  const fake = await FakeDiscord.start();
  const chats = {
    owner: fake.open("direct"),
    member: fake.open("direct"),
    guest: fake.open("direct"),
    group: fake.open("text"),
  };

  return {
    fake,
    chats,
    ids: { ...PEOPLE, group: chats.group },
    settings: { token: fake.token, apiRoot: fake.apiRoot },
    say: (who, text, { inGroup, mention, quoting, file } = {}) =>
      fake.say(PEOPLE[who], chats[inGroup ? "group" : who], mention ? `<@${BOT.id}> ${text}` : text, {
        ...(quoting && { type: 19, referenced_message: quoting.sent.message }),
        ...(file && { attachments: [fake.upload(file)] }),
      }),
    shown: (where) =>
      fake.shown(chats[where]).map((sent) => ({
        sent,
        text: sent.text,
        buttons: sent.buttons.map(({ label }) => label),
        files: sent.files,
        pings: sent.pings,
      })),
    everShown: (where) => fake.chats.everShown.filter(({ chatId }) => chatId === chats[where]).map(({ text }) => text),
    sawTyping: (where) => fake.http.calls.some(({ route, ids }) => route.endsWith("typing") && ids[0] === chats[where]),
    async press(who, { sent }, label) {
      const interaction = fake.press(PEOPLE[who], sent, label);
      // A benchmark uses this file too, so it cannot poll with vitest.
      for (let polls = 0; !interaction.response; polls += 1) {
        if (polls > 1000) throw new Error("The press got no response.");
        await sleep(5);
      }
      return interaction.whispers[0];
    },
    failSends(where, how) {
      const failure = { ...FAILURES[how], chatId: chats[where] };
      fake.http.failures.push(failure);
      return { end: () => (failure.times = 0) };
    },
    limitRates: () => (fake.http.limitsRates = true),
    refusals: () => fake.http.calls.flatMap(({ refusal }) => refusal ?? []),
    dropConnections: () => fake.dropConnections(),
    close: () => fake.close(),
  };
}
