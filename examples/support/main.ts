import { createBot } from "natter";
import { telegram } from "natter/telegram";
import { z } from "zod";
import { supportBot } from "./bot.ts";

const env = z.object({ NATTER_MODEL: z.string(), SHOP_URL: z.url() }).parse(process.env);

const bot = createBot({
  model: env.NATTER_MODEL,
  channels: [telegram({ botToken: process.env.TELEGRAM_BOT_TOKEN, dmPolicy: "open" })],
  ...supportBot({
    async findOrder(customer, orderId, signal) {
      const url = `${env.SHOP_URL}/customers/${encodeURIComponent(customer)}/orders/${orderId}`;
      const response = await fetch(url, { signal });
      if (response.status === 404) return undefined;
      if (!response.ok) throw new Error(`The shop answered ${response.status}.`);
      return z.looseObject({}).parse(await response.json());
    },
  }),
});

await bot.start();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => bot.stop());
