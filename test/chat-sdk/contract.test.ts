// The channel contract, through each real adapter.
import { channelContract } from "natter/testing";
import { describe, test } from "vitest";
import { PLATFORMS, reachableBy, shownTo, startFake, textsOf } from "./support.js";

const groupOf = (fake, openThread) => ({
  say: (person, text, how) => fake.say(person, text, { inGroup: true, ...how }),
  shown: (thread) => textsOf(fake.in(fake.group, thread)),
  openThread,
});

const sendFileOn = (fake) => (person, file) => fake.say(person, "", { file });

const filesBothWays = (fake) => ({
  sendFile: sendFileOn(fake),
  shownFiles: (person) => shownTo(fake, person).flatMap(({ file }) => file ?? []),
});

/** What each has beyond direct chats of text. Google Chat passes on nothing that is said around a question. */
const EXTRAS = {
  whatsapp: filesBothWays,
  teams(fake) {
    const group = groupOf(fake, async (text) => (await fake.say(2, text, { inGroup: true })).id);
    // Every message in a channel is in a thread.
    let general: string | undefined;
    const say = async (person, text, { thread = general, ...how }) => {
      const { id } = await group.say(person, text, { ...how, thread });
      general ??= id;
    };
    return { sendFile: sendFileOn(fake), group: { ...group, say } };
  },
  googlechat: (fake) => ({ sendFile: sendFileOn(fake) }),
  github: (fake) => ({ group: groupOf(fake, (text) => fake.open(2, text)) }),
  telegram(fake) {
    const edit = (editOf, text, how) => fake.say(editOf.message.from.id, text, { inGroup: true, editOf, ...how });
    return { ...filesBothWays(fake), group: { ...groupOf(fake), edit } };
  },
};

const onPlatform = (id) => async () => {
  const fake = await startFake(id);
  const channel = reachableBy(fake, PLATFORMS[id].create(fake.settings));
  // Teams takes pictures alone, and the contract sends other files. platforms.test.ts has both.
  if (id === "teams") channel.files = undefined;
  // On GitHub every chat is a group, where the contract's "*" gives nobody the right to use directives.
  const channelFor = id === "github" ? withOwnersOnly(channel) : channel;
  return {
    channel: channelFor,
    say: (person, text) => fake.say(person, text),
    shown: (person) => textsOf(shownTo(fake, person)),
    failNextSend: () => fake.failures.push([502, { message: "Bad Gateway" }]),
    ...EXTRAS[id](fake),
  };
};

function withOwnersOnly(channel) {
  const asOwner = (message) => ({ ...message, sender: { ...message.sender, isOwner: true } });
  return {
    ...channel,
    start: (context) => channel.start({ ...context, receive: (message) => context.receive(asOwner(message)) }),
  };
}

describe.each(Object.keys(PLATFORMS))("%s", (id) => {
  for (const { name, run } of channelContract(onPlatform(id))) test(name, run);
});
