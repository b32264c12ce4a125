import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { slack } from "natter/slack";
import { FakeSlack, scriptedModel, testBot } from "natter/testing";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../docs/slack-manifest.json" with { type: "json" };
import { onCallBot } from "./bot.ts";

test("is silent while all is well, and tells Slack of an outage once", async () => {
  let status = 200;
  const service = createServer((_, response) => response.writeHead(status).end()).listen(0, "127.0.0.1");
  await once(service, "listening");
  const fake = await FakeSlack.start({
    scopes: manifest.oauth_config.scopes.bot,
    events: manifest.settings.event_subscriptions.bot_events,
  });
  onTestFinished(async () => {
    service.close();
    await fake.close();
  });

  const model = scriptedModel(({ messages }) => {
    const last = messages.at(-1);
    if (last?.role !== "tool") return { call: "check_services" };
    return { text: last.text.includes("down") ? last.text : "HEARTBEAT_OK" };
  });
  const services = { checkout: `http://127.0.0.1:${(service.address() as AddressInfo).port}` };
  const { botToken, appToken, apiRoot } = fake;
  await using bot = await testBot({
    ...onCallBot({ services, slackChannel: "CONCALL" }),
    model,
    channels: [slack({ botToken, appToken, apiRoot, groups: { CONCALL: {} } })],
  });
  const posted = () => fake.shown("CONCALL").map(({ view }) => view?.text);

  await bot.advance("1h");
  expect(model.requests).toHaveLength(8);
  expect(posted()).toEqual([]);

  status = 503;
  await bot.advance("1h");
  expect(posted()).toEqual(["checkout: down (HTTP 503)"]);
});
