import { createBot } from "natter";
import { slack } from "natter/slack";
import { z } from "zod";
import { itDesk } from "./bot.ts";
import { deskAt } from "./desk.ts";

const env = z
  .object({
    NATTER_MODEL: z.string(),
    DESK_URL: z.url(),
    DESK_TOKEN: z.string(),
    ALERTS_TOKEN: z.string(),
    HELP_CHANNEL: z.string(),
    ALERTS_CHANNEL: z.string(),
    MANAGERS_CHANNEL: z.string(),
    MANAGERS: z.string(),
  })
  .parse(process.env);

const bot = createBot({
  model: env.NATTER_MODEL,
  channels: [
    slack({
      botToken: process.env.SLACK_BOT_TOKEN,
      appToken: process.env.SLACK_APP_TOKEN,
      dmPolicy: "open",
      groups: { [env.HELP_CHANNEL]: {}, [env.ALERTS_CHANNEL]: {}, [env.MANAGERS_CHANNEL]: {} },
    }),
  ],
  ...itDesk({
    desk: deskAt(env.DESK_URL, env.DESK_TOKEN),
    managers: {
      people: env.MANAGERS.split(",").map((id) => `slack:${id.trim()}`),
      chat: `slack:${env.MANAGERS_CHANNEL}`,
    },
    alerts: { token: env.ALERTS_TOKEN, to: `slack:${env.ALERTS_CHANNEL}` },
  }),
});

await bot.start();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => bot.stop());
