import { expect } from "vitest";
import { FakeTelegram } from "../../src/testing/fake-telegram.js";

const ids = { owner: 1, member: 2, guest: 9, group: -100 };

const FAILURES = {
  rate_limit: { status: 429, retryAfter: 1 },
  outage: { status: 502, times: Number.POSITIVE_INFINITY },
  blocked: { status: 403, description: "Forbidden: bot was blocked by the user", times: Number.POSITIVE_INFINITY },
};

/** Telegram as the channel contract drives it. */
export async function start() {
  const fake = await FakeTelegram.start();
  const calls = (name) => fake.calls.filter(({ method }) => method === name).map(({ params }) => params);

  return {
    fake,
    ids,
    settings: { botToken: fake.token, apiRoot: fake.url },
    say(who, text, { inGroup, mention, quoting, file } = {}) {
      const written = mention ? `@test_bot ${text}` : text;
      fake.say(ids[who], file ? undefined : written, {
        ...(inGroup && { chat: { id: ids.group, type: "supergroup" } }),
        ...(quoting && { reply_to_message: { from: fake.bot, text: quoting.text } }),
        ...(file && {
          caption: written,
          document: { ...fake.upload(file.bytes), file_name: file.name, mime_type: file.mediaType },
        }),
      });
    },
    shown: (where) =>
      fake.chat(ids[where]).map((message) => ({
        message,
        text: message.text,
        files: message.files,
        buttons: message.buttons.map(({ text }) => text),
        pings: (message.params.text ?? message.params.caption ?? "").includes('href="tg:'),
      })),
    everShown: (where) => fake.everShown.filter(({ chatId }) => chatId === ids[where]).map(({ text }) => text),
    sawTyping: (where) => calls("sendChatAction").some(({ chat_id }) => chat_id === ids[where]),
    async press(who, { message }, label) {
      const { id } = fake.press(
        ids[who],
        message,
        message.buttons.find(({ text }) => text === label).callback_data,
      ).callback_query;
      const answer = () => calls("answerCallbackQuery").find(({ callback_query_id }) => callback_query_id === id);
      await expect.poll(answer).toBeDefined();
      return answer().text;
    },
    failSends(where, how) {
      const failure = { ...FAILURES[how], chatId: ids[where] };
      fake.failures.push(failure);
      return { end: () => (failure.times = 0) };
    },
    limitRates: () => (fake.limitsRates = true),
    refusals: () =>
      fake.calls.flatMap(({ refusal }) => (/^(Bad Request|Too Many|Not Found)/.test(refusal) ? refusal : [])),
    dropConnections: () => fake.dropConnections(),
    close: () => fake.close(),
  };
}
