import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { FakeSlack } from "../../src/testing/fake-slack.js";

export const manifest = JSON.parse(readFileSync(new URL("../../docs/slack-manifest.json", import.meta.url), "utf8"));

export const ids = { owner: "UOWNER", member: "UMEMBER", guest: "UGUEST", group: "CGROUP" };

const FAILURES = {
  rate_limit: { error: "ratelimited", status: 429, retryAfter: 1 },
  outage: { error: "service_unavailable", status: 503, times: Number.POSITIVE_INFINITY },
  blocked: { error: "channel_not_found", times: Number.POSITIVE_INFINITY },
};

const chatOf = (where) => (where === "group" ? ids.group : `D${ids[where]}`);
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Slack as people use it, with the app installed from the manifest in the docs. */
export async function start() {
  const fake = await FakeSlack.start({
    scopes: [...manifest.oauth_config.scopes.bot],
    events: [...manifest.settings.event_subscriptions.bot_events],
  });

  return {
    fake,
    ids,
    settings: { botToken: fake.botToken, appToken: fake.appToken, apiRoot: fake.apiRoot },
    say(who, text, { inGroup, mention, quoting, file } = {}) {
      const written = mention ? `<@${fake.bot.user_id}> ${escaped(text)}` : escaped(text);
      if (written.startsWith("/")) throw new Error("Slack keeps a leading slash for itself.");
      return fake.say(ids[who], chatOf(inGroup ? "group" : who), written, {
        ...(quoting && { thread_ts: quoting.entry.record.thread_ts ?? quoting.entry.record.ts }),
        ...(file && { subtype: "file_share", files: [fake.upload(file.name, file.mediaType, file.bytes)] }),
      });
    },
    shown: (where) =>
      fake.shown(chatOf(where)).map((entry) => ({
        ...entry.view,
        entry,
        files: entry.files,
        buttons: entry.view.buttons.map(({ text }) => text.text),
      })),
    everShown: (where) => fake.everShown.filter(({ channel }) => channel === chatOf(where)).map(({ text }) => text),
    sawTyping: (where) =>
      fake.calls.some(
        ({ method, params, refusal }) =>
          !refusal &&
          ((method === "reactions.add" && params.channel === chatOf(where)) ||
            (params.status === "processing" && params.channel_id === chatOf(where))),
      ),
    async press(who, { entry }, label) {
      const [whispered, shown] = [fake.whispers.length, fake.everShown.length];
      await fake.press(ids[who], entry, label);
      while (fake.whispers.length === whispered && fake.everShown.length === shown) await sleep(5);
      return fake.whispers.slice(whispered).find(({ user }) => user === ids[who])?.text;
    },
    failSends(where, how) {
      const failure = { ...FAILURES[how], channel: chatOf(where) };
      fake.failures.push(failure);
      return { end: () => (failure.times = 0) };
    },
    limitRates: () => (fake.limitsRates = true),
    // A kill leaves a reaction behind, which the next process cannot know.
    refusals: () => fake.calls.flatMap(({ refusal }) => (refusal && refusal !== "already_reacted" ? refusal : [])),
    dropConnections: () => fake.dropConnections(),
    close: () => fake.close(),
  };
}
