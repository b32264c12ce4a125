import { createBot } from "natter";
import { z } from "zod";
import { helpdesk } from "./channel.ts";

const env = z.object({ HELPDESK_URL: z.url(), HELPDESK_TOKEN: z.string().min(16) }).parse(process.env);

const bot = createBot({
  model: process.env.NATTER_MODEL,
  channels: [helpdesk({ url: env.HELPDESK_URL, token: env.HELPDESK_TOKEN, dmPolicy: "open" })],
});

await bot.start();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => bot.stop());
